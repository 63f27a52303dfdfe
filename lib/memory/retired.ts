// Retired memory is on its way back to the driver. Freeing cannot be rolled back, so it follows the
// commit. The addon marks each record as it takes over, so nothing is freed twice even if a thread
// dies midway.
import { Stage } from '../native/layouts/stage.js';
import { nativeThreads } from '../native/threads.js';
import { heap } from '../shared/heap.js';
import { isLive, serialOf } from '../shared/records.js';
import type { Store } from '../shared/store.js';

export interface RetiredKind {
  readonly nextField: number;
  readonly stageField: number;
  /** Calls the addon, which advances the stage. */
  release(record: number): void;
  destroy(record: number): void;
}

export class RetiredList {
  readonly #store: Store;
  readonly #kind: RetiredKind;
  readonly #first: number;

  constructor(store: Store, kind: RetiredKind) {
    this.#store = store;
    this.#kind = kind;
    this.#first = store.claimFields(1);
    store.afterDeaths(() => this.sweep());
  }

  add(record: number): void {
    const { log } = this.#store;
    log.set(record + this.#kind.stageField, Stage.Retired);
    log.set(record + this.#kind.nextField, heap.words[this.#first]);
    log.set(this.#first, record);
  }

  /**
   * Commits, starts to free each retired record, and destroys those that the driver has freed.
   * Returns the rest.
   */
  sweep(): number[] {
    const { nextField, stageField } = this.#kind;
    const releasing: number[] = [];
    this.#store.commit();
    let link = this.#first;
    for (let record = heap.words[link]; record !== 0; record = heap.words[link]) {
      if (heap.words[record + stageField] === Stage.Retired) this.#kind.release(record);
      if (Atomics.load(heap.words, record + stageField) === Stage.Released) {
        this.#store.log.set(link, heap.words[record + nextField]);
        this.#kind.destroy(record);
        this.#store.commit();
      } else {
        releasing.push(record);
        link = record + nextField;
      }
    }
    return releasing;
  }

  /**
   * Sweeps, and returns a function that blocks until the rest are freed. Call it with no lock held.
   */
  sweepAndWatch(): () => void {
    const releasing = this.sweep().map((record) => ({ record, serial: serialOf(record) }));
    return () => {
      for (const { record, serial } of releasing) {
        const stage = record + this.#kind.stageField;
        while (Atomics.load(heap.words, stage) === Stage.Releasing && isLive(record, serial)) {
          nativeThreads.waitForChange(stage, Stage.Releasing);
        }
      }
    };
  }
}
