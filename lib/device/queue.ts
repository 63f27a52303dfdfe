// Calls that return once their commands are queued.
import { fill } from '../arrays/fill.js';
import { hasCode, OffloadError } from '../base/errors.js';
import { Waiting } from '../commands/outcomes.js';
import { CommandQueue } from '../commands/queue.js';
import { launch } from '../launch/launch.js';
import { ENTER, EXIT, UPDATE } from '../mapping/call-kinds.js';
import { Kernel } from '../modules/module.js';
import { noteWait } from '../tools/tools.js';
import type { Completion, Submission } from '../transactions/transactions.js';
import type * as api from '../types.js';
import { closedDespiteAbort, queueWithSignal } from './abort.js';
import { flush } from './backlog.js';
import { copyCall, othersInCopy } from './copy-call.js';
import { dataCall } from './data-calls.js';
import { Entered } from './entered.js';
import { QueueEvent } from './event.js';
import { Graph } from './graph.js';
import { rejection, type Runtime } from './runtime.js';

export class Queue implements api.Queue {
  readonly #runtime: Runtime;
  readonly #submission: Submission;
  readonly #synchronizing: Submission;
  /**
   * The device's count of shutdowns when this queue was made. The default queue survives them, and
   * has none.
   */
  readonly #shutdowns: number | undefined;
  /** Only a queue with a signal has this. */
  readonly #entered: Entered | undefined;
  #isClosed = false;

  constructor(runtime: Runtime, queue: CommandQueue) {
    this.#runtime = runtime;
    this.#submission = { queue, waiting: Waiting.No };
    this.#synchronizing = { queue, waiting: Waiting.OwnAndStray };
    this.#shutdowns = queue === runtime.submission.queue ? undefined : runtime.state.shutdowns;
    this.#entered = queue.hasSignal ? new Entered(runtime) : undefined;
  }

  /** Returns undefined if the queue was already closed. */
  protected static close(queue: Queue): Promise<void> | undefined {
    if (queue.#isClosed) return undefined;
    queue.#isClosed = true;
    const commands = queue.#submission.queue;
    const drained = queue.#runtime.transactions.fence(queue.#synchronizing);
    commands.close();
    return commands.hasSignal ? closedDespiteAbort(commands, drained) : drained;
  }

  get device(): api.Device {
    return this.#runtime.device;
  }

  enterData(...clauses: unknown[]): void {
    void dataCall(this.#runtime, this.#takeTurn(), ENTER, clauses);
    this.#entered?.add(clauses);
  }

  exitData(...clauses: unknown[]): void {
    if (this.#entered) this.#entered.exit(this.#takeTurnEvenIfAborted(), clauses);
    else void dataCall(this.#runtime, this.#takeTurn(), EXIT, clauses);
  }

  update(...clauses: unknown[]): void {
    void dataCall(this.#runtime, this.#takeTurn(), UPDATE, clauses);
  }

  launch(kernel: unknown, shape: unknown, ...args: readonly unknown[]): void {
    const submission = this.#takeTurn();
    void launch(this.#runtime, submission, Kernel.stateOf(kernel), shape, args);
  }

  copy(target: unknown, source: unknown): void {
    const submission = this.#takeTurn();
    othersInCopy(this.#runtime, target, source).forEach(flush);
    void copyCall(this.#runtime, submission, target, source);
  }

  fill(target: unknown, value: unknown): void {
    void fill(this.#runtime.encoder, this.#takeTurn(), target, value);
  }

  replay(graph: unknown): void {
    const submission = this.#takeTurn();
    void Graph.on(this.device, graph).replay(submission);
  }

  record(): api.QueueEvent {
    return new QueueEvent(this.#runtime, this.#takeTurn());
  }

  after(event: unknown): void {
    QueueEvent.precede(event, this.#runtime, this.#takeTurn());
  }

  async wait(): Promise<void> {
    const fence = (): Completion => this.#runtime.transactions.fence(this.#synchronizing);
    if (this.#shutdowns === undefined) return this.#runtime.inTurn(fence);
    const { queue } = this.#takeTurnEvenIfAborted();
    try {
      await fence();
    } catch (error) {
      // Another aborted queue may have poisoned its data first. This queue's own reason says more.
      if (hasCode(error, 'ABORT_ERR')) queue.throwIfAborted();
      throw error;
    }
    queue.throwIfAborted();
  }

  waitSync(): void {
    const { queue } = this.#takeTurnEvenIfAborted();
    queue.drain();
    noteWait();
    const failure = queue.outcomes.takeStray();
    if (failure === undefined || failure.code === 'ABORT_ERR') queue.throwIfAborted();
    if (failure) throw failure;
  }

  get [Symbol.toStringTag](): string {
    return 'Queue';
  }

  #takeTurn(): Submission {
    const submission = this.#takeTurnEvenIfAborted();
    if (this.#entered) submission.queue.throwIfAborted();
    return submission;
  }

  /** Issues the deferred calls that must come before this one. Throws if the queue is stale. */
  #takeTurnEvenIfAborted(): Submission {
    const runtime = this.#runtime;
    if (this.#shutdowns === undefined) {
      // Device calls are on the default queue, so those that were deferred go first.
      if (runtime.deferredCalls > 0) flush(runtime);
      return this.#submission;
    }
    if (this.#isClosed) throw closedError();
    runtime.issueDeferredShutdown();
    if (this.#shutdowns === runtime.state.shutdowns) return this.#submission;
    throw new OffloadError(
      'ERR_STALE_HANDLE',
      'This queue is from before a shutdown. Create another.',
    );
  }
}

function closedError(): OffloadError {
  return new OffloadError('ERR_STALE_HANDLE', 'This queue was closed. Create another.');
}

const finalizers = new FinalizationRegistry<CommandQueue>((queue) => {
  queue.close();
});

export class CreatedQueue extends Queue implements AsyncDisposable {
  constructor(runtime: Runtime, signal: AbortSignal | undefined) {
    runtime.issueDeferredShutdown();
    const queue = signal
      ? queueWithSignal(runtime, signal)
      : new CommandQueue(runtime.state.handle);
    super(runtime, queue);
    finalizers.register(this, queue);
  }

  /** Waits for its work, as `wait` does. */
  close(): Promise<void> {
    return Queue.close(this) ?? rejection(closedError());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Queue.close(this);
  }
}
