// The tool that a profile attaches to each thread.
import { labelOf } from '../diagnostics/labels.js';
import { shortened } from '../diagnostics/text.js';
import { nodeThreadId } from '../shared/thread.js';
import type { Timing } from '../tools/operations.js';
import { attachWithHooks } from '../tools/tools.js';
import type { Operation, Tool } from '../types.js';
import { Column, Counters, NO_ROW, Total } from './counters.js';
import { MemorySampler } from './memory-sampler.js';
import { Timeline } from './timeline.js';
import { type TraceTarget, TraceWriter } from './trace-file.js';
import { type OnComplete, WasteFinder } from './waste.js';

/** What a thread needs to join a profile. Workers get it as Node's environment data. */
export interface SharedProfile {
  readonly memory: SharedArrayBuffer;
  readonly origin: number;
  readonly trace: TraceTarget | undefined;
}

/** These are steps of a call. The runtime reports them afterwards, so they have no host time. */
const STEPS = new Set(['allocate', 'free', 'upload', 'download', 'fill', 'kernel']);

interface Rows {
  readonly siteRow: number;
  readonly kernelRow: number;
}

interface Call extends Rows {
  readonly operation: Operation;
  readonly start: number;
}

interface Entry {
  readonly call: Call;
  onComplete: OnComplete | undefined;
  label?: string;
}

let joined: Recorder | undefined;

export class Recorder implements Tool<Entry> {
  readonly #counters: Counters;
  readonly #waste: WasteFinder;
  readonly #writer: TraceWriter | undefined;
  readonly #timeline: Timeline | undefined;
  readonly #memory: MemorySampler | undefined;
  readonly #attachment: { detach(): void };
  readonly #calls: Call[] = [];

  /** Attaches a recorder to this thread, unless it already has one. */
  static join(sharedProfile: SharedProfile): Recorder {
    if (joined) joined.#leaveIfClosed();
    return (joined ??= new Recorder(sharedProfile));
  }

  private constructor({ memory, origin, trace }: SharedProfile) {
    const counters = (this.#counters = new Counters(memory));
    const waste = (this.#waste = new WasteFinder(counters));
    this.#writer = trace && new TraceWriter(trace, counters);
    this.#timeline = this.#writer && new Timeline(this.#writer, counters, origin);
    this.#memory = this.#timeline && new MemorySampler(this.#timeline);
    this.#attachment = attachWithHooks(this, {
      skipsLaunchClauses: true,
      beforeTransfer: waste.beforeTransfer.bind(waste),
      beforeKernel: (kernel) => (waste.kernel = kernel),
      waited: waste.intervals.end.bind(waste.intervals),
      exposed: waste.expose.bind(waste),
    });
    // This must run before the exit listener that prints the report.
    process.prependListener('exit', this.#onExit);
  }

  begin(operation: Operation): Entry {
    const outer = this.#openCall;
    if (outer && STEPS.has(operation.kind)) return { call: outer, onComplete: undefined };
    const { kind, site, name = '', device } = operation;
    const counters = this.#counters;
    const call = {
      operation,
      siteRow: counters.rowFor(['site', site, kind]),
      kernelRow:
        kind === 'launch' ? counters.rowFor(['kernel', shortened(name), device.id]) : NO_ROW,
      start: performance.now(),
    };
    this.#calls.push(call);
    return { call, onComplete: undefined };
  }

  end(operation: Operation, entry: Entry): void {
    const { call } = entry;
    const isCall = call.operation === operation;
    const end = isCall ? performance.now() : 0;
    if (isCall) this.#calls.pop();
    this.#counters.addToTotal(Total.Operations, 1);
    if (operation.error === undefined) {
      this.#count(operation, call);
      this.#memory?.see(operation);
      entry.onComplete = this.#waste.see(operation, call.operation);
    }
    if (this.#timeline && operation.view && operation.name === undefined) {
      entry.label = labelOf(operation, this.#waste.kernel);
    }
    if (isCall) this.#endCall(call, end);
  }

  complete(operation: Operation, { call, onComplete, label }: Entry, span: Timing): void {
    const time = (span.end - span.start) * 1e6;
    this.#counters.addToTotal(Total.Unfinished, -1);
    // A fill's own time includes the upload of its pattern.
    if (call.operation.kind !== 'fill' || call.operation === operation) {
      this.#add(call, operation.kind === 'kernel' ? Column.KernelTime : Column.CopyTime, time);
    }
    onComplete?.(time);
    this.#timeline?.work(operation, span, call.start, label);
    this.#memory?.complete(operation, span);
    this.#flushIfWorker();
  }

  leave(): void {
    this.#writer?.flush();
    this.#attachment.detach();
    process.off('exit', this.#onExit);
    if (joined === this) joined = undefined;
  }

  /** What a replay has inside it are calls in their own right. */
  get #openCall(): Call | undefined {
    const call = this.#calls.at(-1);
    return call?.operation.kind === 'replay' ? undefined : call;
  }

  readonly #onExit = (): void => {
    this.#waste.finish();
    this.leave();
  };

  #count({ kind, bytes = 0, queueId }: Operation, call: Call): void {
    if (queueId !== undefined) this.#counters.addToTotal(Total.Unfinished, 1);
    if (kind === 'upload') this.#add(call, Column.UploadedBytes, bytes);
    if (kind === 'download') this.#add(call, Column.DownloadedBytes, bytes);
  }

  #add({ siteRow, kernelRow }: Rows, column: Column, amount: number): void {
    this.#counters.add(siteRow, column, amount);
    this.#counters.add(kernelRow, column, amount);
  }

  #endCall(call: Call, end: number): void {
    const { operation, start } = call;
    if (this.#openCall === undefined) this.#waste.endCall();
    // A refused launch counts for its call site, but not for its kernel, which never ran.
    const rows = operation.error ? { siteRow: call.siteRow, kernelRow: NO_ROW } : call;
    this.#add(rows, Column.Count, 1);
    this.#add(rows, Column.HostTime, (end - start) * 1e6);
    if (this.#timeline) {
      this.#timeline.call(operation, { start, end });
      this.#memory?.endCall(operation, { start, end });
      this.#flushIfWorker();
    }
    this.#leaveIfClosed();
  }

  /** Another thread may have stopped the profile. */
  #leaveIfClosed(): void {
    if (this.#counters.total(Total.IsClosed) !== 0) this.leave();
  }

  /** A worker writes its events at once, since it may be terminated at any moment. */
  #flushIfWorker(): void {
    if (nodeThreadId !== 0) this.#writer?.flush();
  }
}
