// Counts the uses of each block of device memory by all threads. A tool sees only its own thread's
// operations, so this is how it learns that another thread has used a block.
import { heap, namedWords } from '../shared/heap.js';

/** Blocks may share a counter. That is safe: each then only seems to be used by another thread. */
const COUNTERS = 1 << 18;

/**
 * The counter's value after this thread last used the block. What the thread knows about the block
 * is valid while the counter still has that value.
 */
export interface UseStamp {
  useCount: number;
}

export class UseCounts {
  readonly #first: number;

  constructor(tool: string) {
    this.#first = namedWords(`${tool} uses`, COUNTERS);
  }

  /** Counts a use. Returns false if another thread has used the memory since this one last did. */
  noteUse(memoryId: number, known: UseStamp): boolean {
    const before = Atomics.add(heap.words, this.#counterOf(memoryId), 1);
    const isCurrent = before === known.useCount;
    known.useCount = (before + 1) | 0;
    return isCurrent;
  }

  isCurrent(memoryId: number, known: UseStamp): boolean {
    return Atomics.load(heap.words, this.#counterOf(memoryId)) === known.useCount;
  }

  #counterOf(memoryId: number): number {
    return this.#first + ((memoryId >> 4) % COUNTERS);
  }
}
