// A queue's ring of commands, as any thread sees it. native/runtime/ring.h has the same layout.
// A position counts the words ever written, and wraps. A command is known by where it ends.
import { nativeQueues } from '../native/queues.js';
import { doubles, words } from '../shared/heap.js';

const enum Header {
  Commands = 0,
  Next = 1,
  Tail = 16,
  LastTransfer = 17,
  TransfersLow = 18,
  TransfersHigh = 20,
  Completed = 32,
  HasReports = 33,
  Reader = 48,
}

const enum Reader {
  Running,
  Napping,
  Asleep,
}

export const RING_WORDS = 1 << 18;

/** The device's next ring, or zero. */
export const nextRing = (ring: number): number => words[ring + Header.Next];
export const tailWordOf = (ring: number): number => ring + Header.Tail;
export const tailOf = (ring: number): number => words[ring + Header.Tail];
export const completedOf = (ring: number): number => Atomics.load(words, ring + Header.Completed);
export const hasReports = (ring: number): boolean => words[ring + Header.HasReports] !== 0;
export const lastTransferWordOf = (ring: number): number => ring + Header.LastTransfer;

/** The heap word at a position. */
export function wordAt(ring: number, position: number): number {
  return words[ring + Header.Commands] + (position & (RING_WORDS - 1));
}

/** Whether `position` is at or past `goal`, for two that are close. */
export const reached = (position: number, goal: number): boolean => ((position - goal) | 0) >= 0;

/** Published, and not yet done. It holds for a position of any age. */
export function isPending(ring: number, position: number): boolean {
  const completed = words[ring + Header.Completed];
  return (position - completed - 1) >>> 0 < (tailOf(ring) - completed) >>> 0;
}

export function blockUntilDone(ring: number, position: number): void {
  while (!nativeQueues.waitBriefly(ring, position));
}

/** A napping reader looks again by itself in a moment, which is soon enough unless someone waits. */
export function wakeReader(ring: number, awaited: boolean): void {
  const reader = Atomics.load(words, ring + Header.Reader);
  if (reader === Reader.Asleep || (awaited && reader === Reader.Napping)) {
    nativeQueues.wakeQueue(ring);
  }
}

/** False only if no pending transfer of the ring touches those host bytes. */
export function mayTransfer(ring: number, start: number, end: number): boolean {
  return (
    start < doubles[(ring + Header.TransfersHigh) >> 1] &&
    end > doubles[(ring + Header.TransfersLow) >> 1]
  );
}

export function widenTransferBounds(ring: number, start: number, end: number): void {
  const low = (ring + Header.TransfersLow) >> 1;
  const high = (ring + Header.TransfersHigh) >> 1;
  if (start < doubles[low]) doubles[low] = start;
  if (end > doubles[high]) doubles[high] = end;
}

/** The writer calls it on every lap, so that no old position can wrap round and seem pending. */
export function forgetFinishedTransfers(ring: number): void {
  if (isPending(ring, words[ring + Header.LastTransfer])) return;
  words[ring + Header.LastTransfer] = completedOf(ring);
  doubles[(ring + Header.TransfersLow) >> 1] = Infinity;
  doubles[(ring + Header.TransfersHigh) >> 1] = 0;
}
