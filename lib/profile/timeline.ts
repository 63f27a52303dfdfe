// One thread's part of the timeline: its calls, the work of its queues, and device memory.
import { nodeThreadId } from '../shared/thread.js';
import type { Device, Operation } from '../types.js';
import { type Ledger, Total } from './ledger.js';
import { shortened } from './text.js';
import type { TraceWriter } from './trace-file.js';

const THREAD_NAME = nodeThreadId === 0 ? 'main thread' : `worker ${nodeThreadId}`;

export interface Span {
  /** As performance.now(). */
  readonly start: number;
  readonly end: number;
}

function titleOf({ kind, name }: Operation, subject = name): string {
  if (subject === undefined) return kind;
  return kind === 'kernel' ? shortened(subject) : `${kind} ${shortened(subject)}`;
}

export class Timeline {
  readonly #writer: TraceWriter;
  readonly #ledger: Ledger;
  /** From this thread's clock to the profile's, in milliseconds. */
  readonly #shift: number;
  /** By queue, and at zero the thread's own. */
  readonly #tracks = new Map<number, number>();
  readonly #queueCounts = new Map<Device, number>();

  /** `origin` is in milliseconds on the clock of process.hrtime, which all threads share. */
  constructor(writer: TraceWriter, ledger: Ledger, origin: number) {
    this.#writer = writer;
    this.#ledger = ledger;
    this.#shift = Number(process.hrtime.bigint()) / 1e6 - performance.now() - origin;
  }

  call(operation: Operation, span: Span): void {
    this.#slice(this.#track(0, operation.device), 'call', titleOf(operation), operation, span);
  }

  /** `issuedAt` is a moment inside the call, where the arrow starts. `label` is for an unnamed array. */
  work(operation: Operation, span: Span, issuedAt: number, label: string | undefined): void {
    const { id, device, queueId = 0 } = operation;
    const queue = this.#track(queueId, device);
    this.#slice(queue, operation.kind, titleOf(operation, label), operation, span);
    const arrow = { cat: 'issue', name: 'issue', id, pid: process.pid };
    const ts = this.#microseconds(span.start);
    const from = Math.min(ts, this.#microseconds(issuedAt));
    this.#writer.add({ ph: 's', ...arrow, tid: this.#track(0, device), ts: from });
    this.#writer.add({ ph: 'f', ...arrow, tid: queue, ts, bp: 'e' });
  }

  memory(device: Device, time: number, bytes: number): void {
    const name = `${device.id} memory`;
    const ts = this.#microseconds(time);
    this.#writer.add({ ph: 'C', name, pid: process.pid, ts, args: { bytes } });
  }

  #microseconds(time: number): number {
    return Math.round((time + this.#shift) * 1e6) / 1e3;
  }

  #slice(tid: number, cat: string, name: string, operation: Operation, { start, end }: Span): void {
    const { device, bytes, site, error } = operation;
    const ts = this.#microseconds(start);
    const dur = Math.round((this.#microseconds(end) - ts) * 1e3) / 1e3;
    // The track and the arrow say the rest about a queue's work.
    const args =
      cat === 'call' ? { device: device.id, bytes, site, error: error?.code } : { bytes };
    this.#writer.add({ ph: 'X', cat, name, pid: process.pid, tid, ts, dur, args });
  }

  #track(queueId: number, device: Device): number {
    let tid = this.#tracks.get(queueId);
    if (tid !== undefined) return tid;
    this.#tracks.set(queueId, (tid = this.#ledger.addToTotal(Total.Tracks, 1) + 1));
    let name = THREAD_NAME;
    if (queueId !== 0) {
      const ordinal = (this.#queueCounts.get(device) ?? 0) + 1;
      this.#queueCounts.set(device, ordinal);
      name = `${device.id} queue ${ordinal} of ${THREAD_NAME}`;
    }
    this.#writer.add({ ph: 'M', name: 'thread_name', pid: process.pid, tid, args: { name } });
    return tid;
  }
}
