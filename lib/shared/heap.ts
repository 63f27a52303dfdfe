// Memory that every thread of the process sees. It grows but never moves, so an index into it means
// the same everywhere. native/runtime/heap.h owns it.
import { HeapHeader } from '../native/layouts/heap.js';
import { nativeThreads } from '../native/threads.js';

const firstBuffer = nativeThreads.viewHeap();

/**
 * V8 takes a field for a constant until it first changes, which it never does for a `let`. That
 * saves a fifth of each call, so the heap starts large enough that few programs make it grow.
 */
export const heap = {
  words: new Int32Array(firstBuffer),
  /** The same memory. The double at word `index` is `doubles[index >> 1]`. */
  doubles: new Float64Array(firstBuffer),
};

/** Call it before following an index that another thread wrote. */
export function refreshHeap(): void {
  if (heap.words[HeapHeader.Length] === heap.words.length) return;
  const buffer = nativeThreads.viewHeap();
  heap.doubles = new Float64Array(buffer);
  heap.words = new Int32Array(buffer);
}

export function allocateWords(count: number): number {
  const index = nativeThreads.allocateWords(count);
  refreshHeap();
  return index;
}

export function namedWords(name: string, count: number): number {
  const index = nativeThreads.namedWords(name, count);
  refreshHeap();
  return index;
}

/** How many threads have ended so far. */
export function threadDeaths(): number {
  return heap.words[HeapHeader.ThreadDeaths];
}
