// Gathers the operations inside a transaction, for tools to hear of once the lock is let go.
import type { Stamp } from '../commands/outcomes.js';
import type { CommandQueue } from '../commands/queue.js';
import type { CommandWriter } from '../commands/writer.js';
import type { ClauseOutcome, Device, Operation } from '../types.js';
import { currentFrame, type Details, Frame, report } from './operations.js';
import { attachments, type Pointer } from './tools.js';

/** A loop that never yields polls for completions this often, or they would pile up. */
const STAMPS_BETWEEN_POLLS = 128;

interface Timed {
  readonly frame: Frame;
  start: number;
}

export class Observer {
  readonly #device: Device;
  readonly #writer: CommandWriter;
  #inner: Frame[] = [];
  #stamps: Stamp[] = [];
  #timing: Timed[] = [];
  #clauses: ClauseOutcome[] = [];
  #kernel: Frame | undefined;
  #isKernelChecked = false;
  #stampsSincePoll = 0;
  #dueForPoll: CommandQueue | undefined;

  constructor(device: Device, writer: CommandWriter) {
    this.#device = device;
    this.#writer = writer;
  }

  /**
   * Notes an operation inside the current call. If the call is itself of that kind, adds the
   * details to it.
   */
  note(kind: Operation['kind'], details: Details): Frame {
    const call = currentFrame();
    if (call?.operation.kind !== kind) return this.noteInner(kind, details);
    Object.assign(call.operation, details);
    return call;
  }

  noteInner(kind: Operation['kind'], details: Details): Frame {
    const frame = new Frame(kind, this.#device, details);
    this.#inner.push(frame);
    return frame;
  }

  /** `isUnwritten` says that the memory is neither zeroed nor uploaded whole. */
  noteAllocated({ operation }: Frame, isUnwritten: boolean): void {
    for (const { hooks } of attachments) hooks.allocated?.(operation, isUnwritten);
  }

  noteClause(clause: ClauseOutcome): void {
    this.#clauses.push(clause);
  }

  /** The caller encodes the transfer, and then calls `stopTiming`. */
  beginTransfer(kind: 'upload' | 'download', details: Details): void {
    const frame = this.note(kind, details);
    for (const { hooks } of attachments) hooks.beforeTransfer?.(frame.operation);
    this.startTiming(frame);
  }

  beginKernel(details: Details, pointers: readonly Pointer[] | undefined): void {
    const frame = (this.#kernel = this.noteInner('kernel', details));
    this.#isKernelChecked = pointers !== undefined;
    for (const { hooks } of attachments)
      hooks.beforeKernel?.(frame.operation, this.#writer, pointers);
    this.startTiming(frame);
  }

  endKernel(): void {
    const { operation } = this.#kernel as Frame;
    this.#kernel = undefined;
    this.stopTiming();
    for (const { hooks } of attachments) hooks.afterKernel?.(operation, this.#writer);
    if (!this.#isKernelChecked) return;
    const onDone = (): void => {
      for (const { hooks } of attachments) hooks.checkedKernelDone?.(operation);
    };
    this.#stamps.push({ position: this.#writer.position, onDone });
  }

  /**
   * Times the commands up to the matching `stopTiming`, if a tool wants that. Timing slows a GPU.
   */
  startTiming(frame: Frame): void {
    frame.operation.queueId = this.#writer.ring;
    if (!attachments.some(({ wantsTiming }) => wantsTiming)) return;
    const timed = { frame, start: NaN };
    this.#timing.push(timed);
    const onDone = (time: number): void => {
      timed.start = time;
    };
    this.#stamps.push({ position: this.#writer.timestamp(), onDone });
  }

  stopTiming(): void {
    const timed = this.#timing.pop();
    if (timed === undefined) return;
    const onDone = (time: number): void => {
      if (timed.start <= time) timed.frame.complete({ start: timed.start, end: time });
    };
    this.#stamps.push({ position: this.#writer.timestamp(), onDone });
  }

  /** Forgets the operations of a transaction that was rolled back. */
  discard(): void {
    this.#inner = [];
    this.#stamps = [];
    this.#timing = [];
    this.#clauses = [];
  }

  /** Asks the queue for the times of a committed transaction's commands. */
  expectTimings(queue: CommandQueue): void {
    if (this.#stamps.length === 0) return;
    this.#stampsSincePoll += this.#stamps.length;
    if (this.#stampsSincePoll >= STAMPS_BETWEEN_POLLS) this.#dueForPoll = queue;
    for (const stamp of this.#stamps.splice(0)) queue.expectForTool(stamp);
  }

  /** Tells the tools of a committed transaction. No lock may be held. */
  reportInner(): void {
    if (this.#inner.length + this.#clauses.length !== 0 || this.#dueForPoll) this.#report();
  }

  #report(): void {
    const call = currentFrame();
    const clauses = this.#clauses.splice(0);
    if (call && clauses.length !== 0) call.operation.clauses = clauses;
    this.#inner.splice(0).forEach(report);
    const queue = this.#dueForPoll;
    if (queue === undefined) return;
    this.#dueForPoll = undefined;
    this.#stampsSincePoll = 0;
    queue.poll();
  }
}
