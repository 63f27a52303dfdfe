// Encodes commands as a ring would hold them, for the addon to keep.
import { CommandWriter } from '../commands/writer.js';
import { RING_WORDS, RingHeader } from '../native/layouts/ring.js';
import { heap, namedWords } from '../shared/heap.js';

export class Steps {
  readonly #writer = new CommandWriter();
  /** No queue reads this ring, and its tail never moves. The device's lock guards it. */
  readonly #ring: number;
  readonly #pieces: Uint8Array[] = [];

  constructor(device: string) {
    this.#ring = namedWords(`${device} graph steps`, RingHeader.Words + RING_WORDS);
    heap.words[this.#ring + RingHeader.Commands] = this.#ring + RingHeader.Words;
  }

  get isEmpty(): boolean {
    return this.#pieces.length === 0;
  }

  /** The caller holds the device's lock. */
  add(write: (writer: CommandWriter) => void): void {
    this.#writer.begin(this.#ring);
    write(this.#writer);
    const start = this.#ring + RingHeader.Words;
    this.#pieces.push(
      new Uint8Array(heap.words.slice(start, start + this.#writer.position).buffer),
    );
  }

  /** Returns the steps so far, and forgets them. */
  take(): Uint8Array {
    return Buffer.concat(this.#pieces.splice(0));
  }
}
