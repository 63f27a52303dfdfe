import { Fifo } from './fifo.js';
import { reached } from './ring.js';

interface Kept {
  readonly object: object;
  position: number;
}

/** Keeps host memory alive until the commands that use it are done. */
export class KeptBuffers {
  readonly #kept = new Fifo<Kept>();
  #last: Kept | undefined;

  keep(object: object, until: number): void {
    if (this.#last?.object === object) this.#last.position = until;
    else this.#kept.push((this.#last = { object, position: until }));
  }

  release(completed: number): void {
    for (let kept = this.#kept.first; kept; kept = this.#kept.first) {
      if (!reached(completed, kept.position)) return;
      this.#kept.shift();
    }
    this.#last = undefined;
  }
}
