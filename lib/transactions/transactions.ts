// Runs a call on a device as one transaction: its changes to the tables and its commands take effect
// together, or not at all. The steps are reserve, begin, commit, end and submit.
import type { DeviceState } from '../commands/device-state.js';
import { Waiting } from '../commands/outcomes.js';
import type { CommandQueue } from '../commands/queue.js';
import { CommandWriter, hostEndOf, type TransferSpec } from '../commands/writer.js';
import { AllocationAttempts, DriverAllocator } from '../memory/driver-allocator.js';
import { PinnedTable } from '../memory/pinned-table.js';
import { Pool } from '../memory/pool.js';
import { nativeDevices } from '../native/devices.js';
import { Flag } from '../native/layouts/commands.js';
import { Observer } from '../tools/observer.js';
import { traced } from '../tools/operations.js';
import type { Device } from '../types.js';
import { AFTER_RESTART, type Retry } from './retry.js';

/** The queue that a call's commands go on, and whether its caller waits for them. */
export interface Submission {
  readonly queue: CommandQueue;
  readonly waiting: Waiting;
}

/** A promise if the caller waits. */
export type Completion = Promise<void> | undefined;

/** What a call does under the lock. It runs again after any Retry that it returns. */
type Body<T> = (subject: T) => Retry | undefined;

const doNothing = (): undefined => undefined;

export class Transactions {
  readonly device: Device;
  readonly state: DeviceState;
  readonly writer = new CommandWriter();
  readonly observer: Observer;
  readonly pool: Pool;
  readonly allocator: DriverAllocator;
  readonly pinned: PinnedTable;
  /** These three describe the open transaction. */
  #submission: Submission | undefined;
  #holdsPinnedLock = false;
  #isCommitted = false;
  #isStarting = false;

  constructor(device: Device, state: DeviceState) {
    this.device = device;
    this.state = state;
    this.observer = new Observer(device, this.writer);
    this.pool = new Pool(state, device.properties.totalMemory);
    this.allocator = new DriverAllocator(state, this.pool, device.properties.totalMemory);
    this.pinned = PinnedTable.of(device.kind);
  }

  /** Starts the device if need be, which blocks. Throws if the device is lost. */
  ensureRunning(): void {
    const { state } = this;
    const loss = state.lossError();
    if (loss) throw loss;
    if (!state.isRunning) this.#start();
  }

  /** Does what may block, before the lock: starts the device and waits for room in the queue. */
  reserve(submission: Submission | undefined, commandWords: number): void {
    this.ensureRunning();
    submission?.queue.reserve(commandWords);
  }

  /**
   * Takes the device's lock. Call it inside the `try` whose `finally` calls `end`. A transaction with
   * no submission may encode no commands.
   */
  begin(submission: Submission | undefined): Retry | undefined {
    this.#submission = submission;
    this.#holdsPinnedLock = this.#isCommitted = false;
    const isRunning = this.state.lock();
    if (submission !== undefined) this.writer.begin(submission.queue.ring);
    if (!isRunning) return AFTER_RESTART;
    this.allocator.receivePendingBlocks();
    return undefined;
  }

  /** The call's one commit point. The store that publishes its commands also makes its changes stand. */
  commit(): void {
    const { writer } = this;
    const { store } = this.state;
    const submission = this.#submission;
    const awaited = submission !== undefined && submission.waiting !== Waiting.No;
    // A call with no commands of its own must still settle after those before it.
    if (awaited && writer.isEmpty && !submission.queue.isIdle) writer.fence();
    if (submission === undefined || writer.isEmpty) store.commit();
    else writer.publish(store.log, awaited);
    this.#isCommitted = true;
  }

  /** Unlocks. Unless the transaction was committed, it is rolled back first. */
  end(): void {
    try {
      if (this.#holdsPinnedLock) this.pinned.endCopies();
    } finally {
      this.state.store.unlock();
    }
    if (!this.#isCommitted) this.observer.discard();
  }

  /** Follows a committed transaction's `end`. It wakes the queue's thread and tells the tools. */
  submit(submission: Submission | undefined): Completion {
    const { writer, observer } = this;
    let completion: Completion;
    if (submission !== undefined) {
      const { queue, waiting } = submission;
      observer.expectTimings(queue);
      if (waiting !== Waiting.No)
        completion = queue.promise(writer.start, writer.position, waiting);
      else if (!writer.isEmpty) queue.submit();
    }
    // This comes last, since a tool's callbacks may start other transactions.
    observer.reportInner();
    return completion;
  }

  /** Takes every step for a call. `commandWords` is the most that the body's commands can take. */
  run<T>(
    submission: Submission | undefined,
    commandWords: number,
    body: Body<T>,
    subject: T,
  ): Completion {
    for (let attempts: AllocationAttempts | undefined; ;) {
      this.reserve(submission, commandWords);
      let retry: Retry | undefined;
      try {
        retry = this.begin(submission) ?? body(subject);
        if (retry === undefined) this.commit();
      } finally {
        this.end();
      }
      if (retry === undefined) return this.submit(submission);
      retry((attempts ??= new AllocationAttempts()));
    }
  }

  /**
   * Takes the steps up to `end` once, for a body that may decline. Returns true if it committed, and
   * the caller must then `submit`.
   */
  attempt<T>(
    submission: Submission,
    commandWords: number,
    body: (subject: T) => boolean,
    subject: T,
  ): boolean {
    if (this.state.lost || !this.state.isRunning) return false;
    submission.queue.reserve(commandWords);
    try {
      if (this.begin(submission) === undefined && body(subject)) this.commit();
    } finally {
      this.end();
    }
    return this.#isCommitted;
  }

  /** `run` for clean-up. It works on a lost device, and skips the body on one that has shut down. */
  runIfRunning<T>(
    submission: Submission | undefined,
    commandWords: number,
    body: Body<T>,
    subject: T,
  ): Completion {
    for (let attempts: AllocationAttempts | undefined; ;) {
      submission?.queue.reserve(commandWords);
      let retry: Retry | undefined;
      try {
        if (this.begin(submission) !== AFTER_RESTART) retry = body(subject);
        if (retry === undefined) this.commit();
      } finally {
        this.end();
      }
      if (retry === undefined) return this.submit(submission);
      retry((attempts ??= new AllocationAttempts()));
    }
  }

  /**
   * `run` for a body that encodes commands on both this device and a peer, whose commands may wait
   * for this device's. The body must take nothing from a pool, and copy no host bytes.
   */
  runWithPeer(
    submission: Submission,
    peer: Transactions,
    peerSubmission: Submission,
    commandWords: number,
    body: () => void,
  ): Completion {
    const [first, second] = this.state.handle < peer.state.handle ? [this, peer] : [peer, this];
    for (let isCommitted = false; !isCommitted;) {
      this.ensureRunning();
      peer.ensureRunning();
      submission.queue.reserve(commandWords);
      peerSubmission.queue.reserve(commandWords);
      try {
        if (!first.state.lock() || !second.state.lock()) continue;
        this.writer.begin(submission.queue.ring);
        peer.writer.begin(peerSubmission.queue.ring);
        body();
        const awaited = submission.waiting !== Waiting.No;
        this.writer.publishWith(this.state.store.log, awaited, peer.writer, peer.state.store.log);
        isCommitted = true;
      } finally {
        try {
          second.state.store.unlock();
        } finally {
          first.state.store.unlock();
        }
        if (!isCommitted) this.observer.discard();
      }
    }
    peerSubmission.queue.submit();
    return this.submit(submission);
  }

  /** A call with no commands of its own, which settles after those before it. */
  fence(submission: Submission): Completion {
    if (submission.waiting === Waiting.No) return undefined;
    if (submission.queue.ring === 0) return submission.queue.promise(0, 0, submission.waiting);
    return this.runIfRunning(submission, 0, doNothing, undefined);
  }

  /** The Retry for a transaction that the pool could not give blocks of these sizes. */
  afterAllocating(sizes: readonly number[], ring: number): Retry {
    return (attempts) => {
      this.allocator.supply(sizes, ring, attempts);
    };
  }

  /** Whether a transfer's host bytes are pinned. No thread can unpin them before the commit. */
  pinnedFlags(transfer: TransferSpec): Flag {
    if (!this.pinned.wasEverUsed) return Flag.None;
    const isFirstCopy = !this.#holdsPinnedLock;
    this.#holdsPinnedLock = true;
    return this.pinned.flagsForCopy(transfer.host, hostEndOf(transfer), isFirstCopy);
  }

  /** Keeps `object` from the garbage collector until the commands encoded so far are done. */
  keepAlive(object: object, bytes: number): void {
    this.#submission?.queue.keep(object, bytes, this.writer.position);
  }

  #start(): void {
    const start = (): void => {
      do nativeDevices.startDevice(this.state.handle);
      while (this.state.isStopping);
    };
    // A tool that uses the device as it hears of the start must not hear of it again.
    if (this.#isStarting) {
      start();
      return;
    }
    this.#isStarting = true;
    try {
      traced('deviceInit', this.device, undefined, start);
    } finally {
      this.#isStarting = false;
    }
  }
}
