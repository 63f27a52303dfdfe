// Tells each caller of a queue how its own commands went, so a late failure is neither lost nor
// blamed on another.
import { type OffloadError, toOffloadError, warn } from '../base/errors.js';
import { lateRejection } from '../base/late-error.js';
import { nativeQueues, type Report } from '../native/queues.js';
import { Fifo } from './fifo.js';
import { reached } from './ring.js';

/**
 * Says which failures reject a caller's promise. A failure is "stray" if it comes from a command
 * that no caller awaited.
 */
export const enum Waiting {
  No,
  /** A Device call gets only the failures of its own commands. */
  Own,
  /** A queue's wait or a region's end also gets a stray failure, and removes it from the queue. */
  OwnAndStray,
  /** An event's wait gets a stray failure, but leaves it for the queue's next wait too. */
  PeekAtStray,
}

interface Waiter {
  readonly start: number;
  readonly end: number;
  readonly waiting: Waiting;
  readonly settle: (failure?: Promise<never>) => void;
}

/** A timestamp command whose result a caller wants. */
export interface Stamp {
  readonly position: number;
  /** `time` is as performance.now(), and `deviceTime` as in a Report. Both are NaN if it failed. */
  readonly onDone: (time: number, deviceTime: number) => void;
}

interface Stray {
  /** The position is unwrapped, since the failure may stay here for any length of time. */
  readonly position: number;
  readonly error: OffloadError;
}

/** A stray failure becomes a warning after this long. A program has usually waited by then. */
const WARNING_DELAY_MS = 1000;

/** The stray failures that no caller has been given, each with the timer of its warning. */
const unheard = new Map<Stray, NodeJS.Timeout>();

function markHeard(stray: Stray): void {
  clearTimeout(unheard.get(stray));
  unheard.delete(stray);
  if (unheard.size === 0) process.off('beforeExit', warnOfUnheard);
}

function warnOf(stray: Stray): void {
  markHeard(stray);
  warn(
    stray.error.code,
    `A queued command failed, and nothing waited for it: ${stray.error.message}`,
  );
}

function warnOfUnheard(): void {
  for (const stray of unheard.keys()) warnOf(stray);
}

function warnUnlessHeard(stray: Stray): void {
  if (unheard.size === 0) process.on('beforeExit', warnOfUnheard);
  unheard.set(stray, setTimeout(warnOf, WARNING_DELAY_MS, stray).unref());
}

const errorOf = (report: Report): OffloadError =>
  toOffloadError(nativeQueues.describeFailure(report.failure));

let clockOffset: number | undefined;

function asPerformanceTime(time: number): number {
  clockOffset ??= performance.now() - Number(process.hrtime.bigint()) / 1e6;
  return time + clockOffset;
}

export class Outcomes {
  readonly #waiters = new Fifo<Waiter>();
  readonly #failures = new Fifo<Report>();
  readonly #stamps = new Fifo<Stamp>();
  readonly #times = new Fifo<Report>();
  /** The first stray failure since the queue was last waited for. */
  #stray: Stray | undefined;
  #unheard: Stray | undefined;
  /**
   * The unwrapped position up to which callers have been told. It moves on every lap of the ring.
   */
  #settled = 0;

  /** The position that the earliest caller waits for. */
  get nextAwaited(): number | undefined {
    return this.#waiters.first?.end;
  }

  get expectsStamps(): boolean {
    return this.#stamps.first !== undefined;
  }

  /** Turns a recent position into a number that never wraps, to compare with others of any age. */
  unwrap(position: number): number {
    return this.#settled + ((position - this.#settled) | 0);
  }

  /** Returns a promise for the commands after `start`, up to `end`. */
  promise(start: number, end: number, waiting: Waiting): Promise<void> {
    return new Promise((settle) => {
      const waiter = { start, end, waiting, settle };
      if (waiting !== Waiting.PeekAtStray) this.#waiters.push(waiter);
      else this.#waiters.insert(waiter, (other) => reached(end, other.end));
    });
  }

  expect(stamp: Stamp): void {
    this.#stamps.push(stamp);
  }

  receive(reports: readonly Report[]): void {
    for (const report of reports) {
      if (report.failure === 0) this.#times.push(report);
      // Failures can arrive out of order. The driver refuses a command at once, but a batch that it
      // accepted earlier fails only when it completes.
      else this.#failures.insert(report, (other) => reached(report.position, other.position));
    }
  }

  /** Settles the promises up to `completed`. Every report up to there must have been received. */
  settle(completed: number): void {
    this.#settled = this.unwrap(completed);
    for (let waiter = this.#waiters.first; waiter; waiter = this.#waiters.first) {
      if (!reached(completed, waiter.end)) break;
      this.#settleFirst(waiter);
    }
    const next = this.#waiters.first;
    this.#leaveStray(next && reached(completed, next.start) ? next.start : completed);
  }

  /** Settles every promise, for a queue that will skip the rest of its commands. */
  settleEarly(): void {
    for (let waiter = this.#waiters.first; waiter; waiter = this.#waiters.first) {
      this.#settleFirst(waiter);
    }
  }

  /** This is separate from `settle` because it may run a tool's callbacks. */
  deliverStamps(completed: number): void {
    for (let stamp = this.#stamps.first; stamp; stamp = this.#stamps.first) {
      if (!reached(completed, stamp.position)) return;
      this.#stamps.shift();
      const { time = NaN, deviceTime = NaN } = this.#takeTime(stamp.position) ?? {};
      stamp.onDone(asPerformanceTime(time), deviceTime);
    }
  }

  takeStray(): OffloadError | undefined {
    const stray = this.#stray;
    this.#stray = undefined;
    if (stray && this.#unheard) markHeard(this.#unheard);
    return stray?.error;
  }

  /** `upTo` is an unwrapped position. */
  peekAtStray(upTo: number): OffloadError | undefined {
    const stray = this.#stray;
    if (stray === undefined || upTo < stray.position) return undefined;
    markHeard(stray);
    return stray.error;
  }

  #settleFirst(waiter: Waiter): void {
    this.#waiters.shift();
    const error = this.#errorFor(waiter);
    waiter.settle(error && lateRejection(error));
  }

  /** Returns undefined if that timestamp failed. */
  #takeTime(position: number): Report | undefined {
    for (let next = this.#times.first; next; next = this.#times.first) {
      if (!reached(position, next.position)) break;
      this.#times.shift();
      if (next.position === position) return next;
    }
    return undefined;
  }

  #errorFor({ start, end, waiting }: Waiter): OffloadError | undefined {
    this.#leaveStray(start);
    const report = this.#takeFailures(end);
    const own = report && errorOf(report);
    if (waiting === Waiting.OwnAndStray) return this.takeStray() ?? own;
    return waiting === Waiting.PeekAtStray ? this.peekAtStray(this.unwrap(end)) : own;
  }

  #leaveStray(upTo: number): void {
    const report = this.#takeFailures(upTo);
    if (report === undefined) return;
    const stray = { position: this.unwrap(report.position), error: errorOf(report) };
    this.#stray ??= stray;
    // A queue has one warning pending at a time. Once that is given, the next failure can warn too.
    if (this.#unheard && unheard.has(this.#unheard)) return;
    this.#unheard = stray;
    warnUnlessHeard(stray);
  }

  /** Removes the failures up to a position, and returns the first. */
  #takeFailures(upTo: number): Report | undefined {
    const first = this.#failures.first;
    if (first === undefined || !reached(upTo, first.position)) return undefined;
    for (let next: Report | undefined = first; next; next = this.#failures.first) {
      if (!reached(upTo, next.position)) break;
      this.#failures.shift();
    }
    return first;
  }
}
