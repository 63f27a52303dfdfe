// The JavaScript side of a queue. It makes room in the ring, keeps host memory alive for the
// commands, and settles promises as they complete.
import { AbortError } from '../base/errors.js';
import { Wait } from '../native/layouts/commands.js';
import { MOST_QUEUES, RING_WORDS } from '../native/layouts/ring.js';
import { nativeQueues } from '../native/queues.js';
import { refreshHeap } from '../shared/heap.js';
import { thisThread } from '../shared/thread.js';
import { KeptBuffers } from './kept-buffers.js';
import { Outcomes, type Stamp, type Waiting } from './outcomes.js';
import {
  blockUntilDone,
  completedOf,
  forgetFinishedTransfers,
  hasReports,
  isPending,
  tailOf,
  wakeReader,
} from './ring.js';
import { onAbort } from './signals.js';

/**
 * A call needs this much room beyond its own commands. It may add a wait for every other ring, and
 * may skip the end of its own ring to fit its largest command.
 */
const SPARE_WORDS = MOST_QUEUES * Wait.Words + 16384;
/** Finished buffers are released after about this many bytes, even in a loop that never yields. */
const BYTES_BETWEEN_SWEEPS = 1 << 20;
const BYTES_PER_KEPT = 1 << 12;

/**
 * The queues with timestamps that a tool has yet to receive. A wait on one queue can show that
 * another's work is done, and tools must hear of that work before the program touches its bytes.
 */
const timedQueues = new Set<CommandQueue>();

export interface Abortable {
  readonly signal: AbortSignal;
  /** Orders later work after the commands that are yet to be skipped. Returns false if it cannot. */
  fenceOutputs(): boolean;
}

export class CommandQueue {
  /** This is zero until the first command, so an unused queue costs no thread. */
  ring = 0;
  readonly outcomes = new Outcomes();
  readonly #device: number;
  readonly #kept = new KeptBuffers();
  #bytesSinceSweep = 0;
  /** The ring is known to be free up to here. */
  #limit = 0;
  #watched: number | undefined;
  #closing = false;
  readonly #abortable: Abortable | undefined;
  #stopListening: (() => void) | undefined;
  #isAborted = false;
  /** Undefined until the aborted queue has stopped. It is then whether its outputs are fenced. */
  #isFenced: boolean | undefined;
  /** Whether any command was pending when the signal aborted. */
  wasCutShort = false;

  constructor(device: number, abortable?: Abortable) {
    this.#device = device;
    this.#abortable = abortable;
  }

  get hasSignal(): boolean {
    return this.#abortable !== undefined;
  }

  /** This asks the signal itself, since its other listeners may call the queue before ours runs. */
  get isAborted(): boolean {
    if (this.#abortable?.signal.aborted) this.#abort();
    return this.#isAborted;
  }

  throwIfAborted(): void {
    if (!this.isAborted) return;
    throw new AbortError(
      "This queue's signal has aborted, so it runs no more commands. Create another queue.",
      { cause: this.#abortable?.signal.reason },
    );
  }

  get isIdle(): boolean {
    return this.ring === 0 || !isPending(this.ring, tailOf(this.ring));
  }

  /**
   * Blocks until the ring has room for `count` words. It runs no user code. The caller holds no
   * lock.
   */
  reserve(count: number): void {
    if (this.ring === 0) this.#open();
    const needed = Math.min(count + SPARE_WORDS, RING_WORDS);
    if (((this.#limit - tailOf(this.ring)) | 0) < needed) this.#makeRoom(needed);
  }

  /** Keeps `object` alive until the commands up to `position` are done. */
  keep(object: object, bytes: number, position: number): void {
    this.#bytesSinceSweep += bytes + BYTES_PER_KEPT;
    if (this.#bytesSinceSweep > BYTES_BETWEEN_SWEEPS) {
      this.#bytesSinceSweep = 0;
      this.#kept.release(completedOf(this.ring));
    }
    this.#kept.keep(object, position);
  }

  expectForTool(stamp: Stamp): void {
    this.outcomes.expect(stamp);
    timedQueues.add(this);
  }

  /**
   * Starts published commands that no caller awaits. They keep the process alive until they are
   * done.
   */
  submit(): void {
    wakeReader(this.ring, false);
    if (this.#watched === undefined) this.#watch();
  }

  /** Settles once the commands after `start`, up to `end`, are done. */
  promise(start: number, end: number, waiting: Waiting): Promise<void> {
    const promise = this.outcomes.promise(start, end, waiting);
    if (this.ring === 0) {
      this.outcomes.settle(end);
    } else {
      wakeReader(this.ring, true);
      const hasStamps = this.outcomes.expectsStamps || timedQueues.size !== 0;
      if (isPending(this.ring, end) || hasStamps) this.#watch();
      else this.#collect();
      if (this.#settlesEarly()) this.poll();
    }
    return promise;
  }

  /** Settles the promises of the commands that are done. It may run a tool's callbacks. */
  poll(): void {
    if (this.ring === 0) return;
    this.#deliverStamps(this.#collect());
  }

  drain(): void {
    const { ring } = this;
    while (ring !== 0 && !this.#settlesEarly() && !nativeQueues.waitBriefly(ring, tailOf(ring)));
    this.poll();
  }

  /** Gives up the ring and its thread, once the commands so far are done. */
  close(): void {
    this.#closing = true;
    if (this.ring !== 0) this.#watch();
  }

  /**
   * Whether this aborted queue only waits for another, and its own waits may end. It will never touch
   * host memory again. No lock may be held.
   */
  #settlesEarly(): boolean {
    if (!this.#isAborted) return false;
    if (this.#isFenced === undefined && nativeQueues.hasQueueStopped(thisThread, this.ring)) {
      // The fence is a call on this queue, and may come back here.
      this.#isFenced = false;
      this.#isFenced = this.#abortable?.fenceOutputs();
    }
    return this.#isFenced === true;
  }

  #abort(): void {
    if (this.#isAborted) return;
    this.#isAborted = true;
    this.wasCutShort = !this.isIdle;
    if (this.ring !== 0) nativeQueues.abortQueue(thisThread, this.ring);
  }

  #open(): void {
    const signal = this.#abortable?.signal;
    this.throwIfAborted();
    const ring = nativeQueues.openQueue(thisThread, this.#device, signal !== undefined, () => {
      this.#onProgress();
    });
    refreshHeap();
    this.#limit = tailOf(ring);
    this.ring = ring;
    this.#stopListening = signal && onAbort(signal, this.#abort.bind(this));
  }

  #makeRoom(needed: number): void {
    const tail = tailOf(this.ring);
    if (((completedOf(this.ring) + RING_WORDS - tail) | 0) < needed) {
      // Waiting for half the ring avoids blocking again for each command that follows.
      const room = Math.max(needed, RING_WORDS / 2);
      blockUntilDone(this.ring, (tail + room - RING_WORDS) | 0);
    }
    this.#limit = (this.#collect() + RING_WORDS) | 0;
    forgetFinishedTransfers(this.ring);
  }

  #collect(): number {
    // This comes first, so that every report from before the stop is among those taken.
    const settlesEarly = this.#settlesEarly();
    const completed = completedOf(this.ring);
    if (hasReports(this.ring)) {
      this.outcomes.receive(nativeQueues.takeReports(thisThread, this.ring));
    }
    this.outcomes.settle(completed);
    if (settlesEarly) this.outcomes.settleEarly();
    this.#kept.release(completed);
    return completed;
  }

  #deliverStamps(completed: number): void {
    this.outcomes.deliverStamps(completed);
    if (timedQueues.size === 0) return;
    for (const queue of timedQueues) {
      if (queue !== this && queue.ring !== 0) queue.outcomes.deliverStamps(queue.#collect());
      if (!queue.outcomes.expectsStamps) timedQueues.delete(queue);
    }
  }

  #watch(): void {
    const position = this.outcomes.nextAwaited ?? tailOf(this.ring);
    if (position === this.#watched) return;
    this.#watched = position;
    nativeQueues.watchQueue(thisThread, this.ring, position);
  }

  #onProgress(): void {
    if (this.ring === 0) return;
    this.#watched = undefined;
    const completed = this.#collect();
    this.#deliverStamps(completed);
    // A tool's callback may have queued more, or begun a wait.
    if (completed !== tailOf(this.ring) || this.outcomes.nextAwaited !== undefined) {
      this.#watch();
    } else if (this.#closing) {
      nativeQueues.closeQueue(thisThread, this.ring);
      this.ring = 0;
      this.#stopListening?.();
    } else {
      this.#watched = undefined;
      forgetFinishedTransfers(this.ring);
      nativeQueues.unwatchQueue(thisThread, this.ring);
    }
  }
}
