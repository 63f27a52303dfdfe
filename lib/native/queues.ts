// The native threads that run commands. A queue is identified by its ring, and a command by the
// position where it ends.
import { addon } from './addon.js';

/** The result of a command that failed, or of a timestamp. */
export interface Report {
  readonly position: number;
  /** The id to give describeFailure, or zero if the command succeeded. */
  readonly failure: number;
  /** Milliseconds on the clock of process.hrtime. */
  readonly time: number;
  /** Milliseconds on the device's own clock, which starts again when the device does. */
  readonly deviceTime: number;
}

interface Queues {
  openQueue(thread: number, device: number, hasSignal: boolean, onProgress: () => void): number;
  closeQueue(thread: number, ring: number): void;
  /** Skips the commands that have not started. Their failures are not reported. */
  abortQueue(thread: number, ring: number): void;
  /**
   * Whether an aborted queue has ended all that it had started, though it still waits for another
   * queue. onProgress is called when this turns true.
   */
  hasQueueStopped(thread: number, ring: number): boolean;
  /**
   * The poison word of each block that a pending command of this thread's ring is to write. It is
   * undefined if any command involves another device.
   */
  pendingOutputs(ring: number): number[] | undefined;
  wakeQueue(ring: number): void;
  /** Asks for one call of onProgress, and keeps the event loop alive until unwatchQueue. */
  watchQueue(thread: number, ring: number, position: number): void;
  unwatchQueue(thread: number, ring: number): void;
  takeReports(thread: number, ring: number): Report[];
  describeFailure(failure: number): Error;
  /**
   * Returns false after a short wait, and the caller tries again. A worker can be terminated only
   * between two calls.
   */
  waitBriefly(ring: number, position: number): boolean;
}

export const nativeQueues = addon as Queues;
