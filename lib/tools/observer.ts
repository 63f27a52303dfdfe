// Gathers the operations inside a transaction, for tools to hear of once the lock is let go.
import type { CommandQueue } from '../commands/queue.js';
import type { CommandWriter } from '../commands/writer.js';
import type { Device, Operation } from '../types.js';
import { currentFrame, type Details, Frame, report } from './operations.js';
import { attachments } from './tools.js';

interface Timed {
  readonly frame: Frame;
  start: number;
}

export class Observer {
  readonly #device: Device;
  readonly #writer: CommandWriter;
  #inner: Frame[] = [];
  #stamps: { position: number; timed: Timed; isEnd: boolean }[] = [];
  #timing: Timed[] = [];

  constructor(device: Device, writer: CommandWriter) {
    this.#device = device;
    this.#writer = writer;
  }

  /** An operation inside the current call; or the call itself, if it is of that very kind. */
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

  /** Times the commands up to the matching `stopTiming`. That slows a GPU, so only if it is wanted. */
  startTiming(frame: Frame): void {
    if (!attachments.some(({ wantsTiming }) => wantsTiming)) return;
    const timed = { frame, start: NaN };
    this.#timing.push(timed);
    this.#stamps.push({ position: this.#writer.timestamp(), timed, isEnd: false });
  }

  stopTiming(): void {
    const timed = this.#timing.pop();
    if (timed) this.#stamps.push({ position: this.#writer.timestamp(), timed, isEnd: true });
  }

  /** The transaction was undone. */
  discard(): void {
    this.#inner = [];
    this.#stamps = [];
    this.#timing = [];
  }

  /** The transaction stands. */
  expectTimings(queue: CommandQueue): void {
    if (this.#stamps.length === 0) return;
    for (const { position, timed, isEnd } of this.#stamps.splice(0)) {
      const onDone = (time: number): void => {
        if (!isEnd) timed.start = time;
        else if (timed.start <= time) timed.frame.complete({ start: timed.start, end: time });
      };
      queue.outcomes.expect({ position, onDone });
    }
  }

  /** The transaction stands, and no lock is held. */
  reportInner(): void {
    if (this.#inner.length !== 0) this.#inner.splice(0).forEach(report);
  }
}
