// A point in a queue, and the device's time when it got there.
import { invalidArgument, OffloadError } from '../base/errors.js';
import { Waiting } from '../commands/outcomes.js';
import type { CommandQueue } from '../commands/queue.js';
import { Command } from '../native/layouts/commands.js';
import { noteWait } from '../tools/tools.js';
import type { Submission } from '../transactions/transactions.js';
import type * as api from '../types.js';
import type { Runtime } from './runtime.js';

export class QueueEvent implements api.QueueEvent {
  readonly #runtime: Runtime;
  readonly #queue: CommandQueue;
  readonly #shutdowns: number;
  readonly #ring: number;
  readonly #position: number;
  readonly #unwrapped: number;
  /** The time is undefined until the event is done, and NaN if the device could not give it. */
  #time: number | undefined;
  #deviceTime = NaN;

  constructor(runtime: Runtime, submission: Submission) {
    const { transactions } = runtime;
    let [position, shutdowns] = [0, 0];
    const stamp = (): undefined => {
      position = transactions.writer.timestamp();
      shutdowns = runtime.state.shutdowns;
    };
    void transactions.run(submission, Command.Words, stamp, undefined);
    this.#runtime = runtime;
    this.#queue = submission.queue;
    this.#ring = submission.queue.ring;
    this.#position = position;
    this.#unwrapped = submission.queue.outcomes.unwrap(position);
    this.#shutdowns = shutdowns;
    const onDone = (time: number, deviceTime: number): void => {
      this.#time = time;
      this.#deviceTime = deviceTime;
    };
    submission.queue.outcomes.expect({ position, onDone });
  }

  /** Makes the later work of a queue wait for an event. */
  static precede(value: unknown, runtime: Runtime, submission: Submission): void {
    const event = QueueEvent.#from('What a queue waits for', value);
    if (event.#runtime.state.shutdowns !== event.#shutdowns) {
      throw new OffloadError(
        'ERR_STALE_HANDLE',
        'This event is from before a shutdown, so its work is done. Record another.',
      );
    }
    const wait = (): undefined => {
      runtime.transactions.writer.after(event.#ring, event.#position);
    };
    void runtime.transactions.run(submission, 0, wait, undefined);
  }

  static #from(what: string, value: unknown): QueueEvent {
    if (typeof value === 'object' && value !== null && #time in value) return value;
    throw invalidArgument(what, 'an event from queue.record()', value);
  }

  get done(): boolean {
    if (this.#time === undefined) this.#queue.poll();
    if (this.#time !== undefined) noteWait();
    return this.#time !== undefined;
  }

  async wait(): Promise<void> {
    if (this.done) {
      // By now its position may have wrapped round, and seem to lie ahead.
      const failure = this.#queue.outcomes.peekAtStray(this.#unwrapped);
      if (failure) throw failure;
    } else {
      await this.#queue.promise(this.#position, this.#position, Waiting.PeekAtStray);
    }
    // An aborted queue skips its timestamps, so an event that has a time was passed before that.
    if (Number.isNaN(Number(this.#time))) this.#queue.throwIfAborted();
  }

  elapsedSince(start: api.QueueEvent): number {
    const first = QueueEvent.#from('The start', start);
    if (!first.done || !this.done) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        'elapsedSince needs both events to be done. Await their wait() first.',
      );
    }
    // Only the host's clock is common to two devices, or to two starts of one.
    const shareClock = this.#runtime === first.#runtime && this.#shutdowns === first.#shutdowns;
    const elapsed = shareClock
      ? this.#deviceTime - first.#deviceTime
      : Number(this.#time) - Number(first.#time);
    if (!Number.isNaN(elapsed)) return elapsed;
    for (const event of [first, this]) event.#queue.throwIfAborted();
    throw (
      this.#runtime.state.lossError() ??
      first.#runtime.state.lossError() ??
      new OffloadError('ERR_DRIVER', 'The driver failed to time one of these events.')
    );
  }

  get [Symbol.toStringTag](): string {
    return 'QueueEvent';
  }
}
