// Reads the header of a queue's ring of commands, from any thread.
// A position counts the words ever written to a ring, and wraps at 32 bits. A command's position is
// where it ends.
import { ReaderState, RING_WORDS, RingHeader } from '../native/layouts/ring.js';
import { nativeQueues } from '../native/queues.js';
import { heap } from '../shared/heap.js';

/** The device's next ring, or zero. */
export const nextRing = (ring: number): number => heap.words[ring + RingHeader.Next];
export const tailWordOf = (ring: number): number => ring + RingHeader.Tail;
export const tailOf = (ring: number): number => heap.words[ring + RingHeader.Tail];
export const completedOf = (ring: number): number =>
  Atomics.load(heap.words, ring + RingHeader.Completed);
export const hasReports = (ring: number): boolean => heap.words[ring + RingHeader.HasReports] !== 0;
export const lastTransferWordOf = (ring: number): number => ring + RingHeader.LastTransfer;

/** The heap index of the word at a position. */
export function wordAt(ring: number, position: number): number {
  return heap.words[ring + RingHeader.Commands] + (position & (RING_WORDS - 1));
}

/** Whether `position` is at or past `goal`. The two must be less than 2^31 words apart. */
export const reached = (position: number, goal: number): boolean => ((position - goal) | 0) >= 0;

/** Whether that command is published and not yet done. The position may be of any age. */
export function isPending(ring: number, position: number): boolean {
  const completed = heap.words[ring + RingHeader.Completed];
  return (position - completed - 1) >>> 0 < (tailOf(ring) - completed) >>> 0;
}

export function blockUntilDone(ring: number, position: number): void {
  while (!nativeQueues.waitBriefly(ring, position));
}

/**
 * Wakes the queue thread. A napping one soon wakes by itself, so it is woken only if a caller
 * waits.
 */
export function wakeReader(ring: number, awaited: boolean): void {
  const reader = Atomics.load(heap.words, ring + RingHeader.Reader);
  if (reader === ReaderState.Asleep || (awaited && reader === ReaderState.Napping)) {
    nativeQueues.wakeQueue(ring);
  }
}

/** Returns false only if no pending transfer of the ring touches those host bytes. */
export function mayTransfer(ring: number, start: number, end: number): boolean {
  return (
    start < heap.doubles[(ring + RingHeader.TransfersHigh) >> 1] &&
    end > heap.doubles[(ring + RingHeader.TransfersLow) >> 1]
  );
}

export function widenTransferBounds(ring: number, start: number, end: number): void {
  const { doubles } = heap;
  const low = (ring + RingHeader.TransfersLow) >> 1;
  const high = (ring + RingHeader.TransfersHigh) >> 1;
  if (start < doubles[low]) doubles[low] = start;
  if (end > doubles[high]) doubles[high] = end;
}

/**
 * Resets the record of transfers if all are done. The writer calls this on every lap of the ring,
 * so that an old position cannot wrap round and seem pending.
 */
export function forgetFinishedTransfers(ring: number): void {
  if (isPending(ring, heap.words[ring + RingHeader.LastTransfer])) return;
  heap.words[ring + RingHeader.LastTransfer] = completedOf(ring);
  heap.doubles[(ring + RingHeader.TransfersLow) >> 1] = Infinity;
  heap.doubles[(ring + RingHeader.TransfersHigh) >> 1] = 0;
}
