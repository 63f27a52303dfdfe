// A device, and the calls that resolve when their commands are done.
import { AllocatedArray } from '../arrays/allocated-array.js';
import { DeviceArray } from '../arrays/device-array.js';
import { fill } from '../arrays/fill.js';
import { allocateHostArray, isPinned, pin, unpin } from '../arrays/host-arrays.js';
import { parseRequest } from '../arrays/request.js';
import type { OffloadError } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import type { Task } from '../base/task.js';
import { optionalSignal } from '../commands/signals.js';
import { launch } from '../launch/launch.js';
import { ENTER, EXIT, UPDATE, type CallKind } from '../mapping/call-kinds.js';
import { isPresent, mappedSpan } from '../mapping/lookup.js';
import { notPresent } from '../mapping/table.js';
import { toHostView } from '../memory/host-view.js';
import { Origin } from '../memory/pinned-table.js';
import { Kernel } from '../modules/module.js';
import type { DeviceInfo } from '../native/devices.js';
import type * as api from '../types.js';
import { defer, flush } from './backlog.js';
import { copyCall, othersInCopy } from './copy-call.js';
import { dataCall, region } from './data-calls.js';
import { free } from './free.js';
import { capture, replayInTurn } from './graph.js';
import { shutDown, stats, trim } from './lifecycle.js';
import { launchWhenLoaded, load, struct } from './loading.js';
import { CreatedQueue, Queue } from './queue.js';
import { rejection, Runtime } from './runtime.js';
import { upload } from './upload.js';

type Allocated<C extends api.ArrayType> = api.DeviceArray<InstanceType<C>> & Disposable;

export class Device implements api.Device {
  readonly id: string;
  readonly kind: api.DeviceKind;
  readonly properties: api.DeviceProperties;
  readonly #runtime: Runtime;
  readonly #queue: Queue;

  constructor(kind: api.DeviceKind, ordinal: number, info: DeviceInfo) {
    const { handle, maxBlock, maxGrid, ...properties } = info;
    this.id = `${kind}:${ordinal}`;
    this.kind = kind;
    this.properties = Object.freeze(properties);
    this.#runtime = new Runtime(this, { ...properties, handle, maxBlock, maxGrid });
    this.#queue = new Queue(this.#runtime, this.#runtime.submission.queue);
  }

  get lost(): OffloadError | undefined {
    return this.#runtime.state.lost;
  }

  get queue(): api.Queue {
    return this.#queue;
  }

  createQueue(options?: unknown): CreatedQueue {
    const { signal } = checkOptions("A queue's options", options, ['signal']);
    return new CreatedQueue(this.#runtime, optionalSignal(signal));
  }

  capture(body: unknown): Promise<api.Graph> {
    return capture(this.#runtime, body);
  }

  replay(graph: unknown): Promise<void> {
    try {
      return replayInTurn(this.#runtime, graph);
    } catch (error) {
      return rejection(error);
    }
  }

  enterData(...clauses: unknown[]): Promise<void> {
    return this.#dataCall(ENTER, clauses);
  }

  exitData(...clauses: unknown[]): Promise<void> {
    return this.#dataCall(EXIT, clauses);
  }

  update(...clauses: unknown[]): Promise<void> {
    return this.#dataCall(UPDATE, clauses);
  }

  region<T>(clauses: readonly unknown[], body: () => T | PromiseLike<T>): Promise<T> {
    return region(this.#runtime, clauses, body);
  }

  launch(kernel: unknown, shape: unknown, ...args: readonly unknown[]): Promise<void> {
    const runtime = this.#runtime;
    try {
      const state = Kernel.stateOf(kernel);
      if (runtime.mustDefer || !state.readyOn(runtime)) {
        return launchWhenLoaded(runtime, state, shape, args);
      }
      return Promise.resolve(launch(runtime, runtime.awaited, state, shape, args));
    } catch (error) {
      return rejection(error);
    }
  }

  copy(target: unknown, source: unknown): Promise<void> {
    const runtime = this.#runtime;
    const devices = [runtime, ...othersInCopy(runtime, target, source)];
    const issue = (): Promise<void> | undefined =>
      copyCall(runtime, runtime.awaited, target, source);
    if (!devices.some((device) => device.mustDefer)) return runtime.inTurn(issue);
    const blocker = (): Task<void> | undefined =>
      devices.find((device) => device.state.isStopping)?.shutdownTask();
    return defer({ devices, blocker, issue });
  }

  fill(target: unknown, value: unknown): Promise<void> {
    const runtime = this.#runtime;
    return runtime.inTurn(() => fill(runtime.encoder, runtime.awaited, target, value));
  }

  isPresent(view: unknown): boolean {
    const host = toHostView('The argument of isPresent', view).require();
    return isPresent(this.#runtime, this.#runtime.mapper.table, host);
  }

  mapped<T extends api.View>(view: T): api.DeviceArray<T> {
    const runtime = this.#runtime;
    const host = toHostView('The argument of mapped', view).require();
    let span = mappedSpan(runtime, runtime.mapper.table, host);
    if (span === undefined && runtime.deferredCalls > 0) {
      flush(runtime);
      span = mappedSpan(runtime, runtime.mapper.table, host);
    }
    if (span === undefined) throw notPresent(host, undefined, this.id);
    return new DeviceArray(span);
  }

  associate(view: unknown, array: unknown): void {
    flush(this.#runtime);
    this.#runtime.permanent.associate(view, array);
  }

  disassociate(view: unknown): void {
    flush(this.#runtime);
    this.#runtime.permanent.disassociate(view);
  }

  mappings(): api.MappingInfo[] {
    const { state, mapper } = this.#runtime;
    return state.ifRunning(() => mapper.table.list()) ?? [];
  }

  allocate<C extends api.ArrayType>(type: C, length: number, options?: unknown): Allocated<C> {
    const { allocations, submission } = this.#runtime;
    this.#runtime.issueDeferredShutdown();
    const span = allocations.allocate(parseRequest(type, length, options), submission.queue.ring);
    return new AllocatedArray(span);
  }

  upload<T extends api.View>(view: T, options?: unknown): Promise<api.DeviceArray<T> & Disposable> {
    return upload(this.#runtime, view, options);
  }

  allocatePinned<C extends api.ArrayType>(
    type: C,
    length: number,
    options?: unknown,
  ): InstanceType<C> {
    const { transactions } = this.#runtime;
    const request = parseRequest(type, length, options);
    return allocateHostArray(transactions, Origin.Pinned, request) as InstanceType<C>;
  }

  allocateManaged<C extends api.ArrayType>(
    type: C,
    length: number,
    options?: unknown,
  ): InstanceType<C> {
    const { transactions } = this.#runtime;
    const request = parseRequest(type, length, options);
    return allocateHostArray(transactions, Origin.Managed, request) as InstanceType<C>;
  }

  free(memory: unknown): void {
    free(this.#runtime, memory);
  }

  pin(view: unknown): void {
    pin(this.#runtime.transactions, view);
  }

  unpin(view: unknown): void {
    unpin(this.#runtime.transactions, view);
  }

  isPinned(view: unknown): boolean {
    return isPinned(this.#runtime.transactions, view);
  }

  trim(): Promise<void> {
    return this.#runtime.inTurn(() => trim(this.#runtime));
  }

  stats(): api.DeviceStats {
    return stats(this.#runtime);
  }

  load(module: unknown): Promise<void> {
    return load(this.#runtime, module);
  }

  struct<T>(module: unknown, name: unknown): Promise<api.Struct<T>> {
    return struct(this.#runtime, module, name);
  }

  shutdown(): Promise<void> {
    const runtime = this.#runtime;
    runtime.deferredShutdowns++;
    return runtime.inTurn(() => {
      runtime.deferredShutdowns--;
      return shutDown(runtime);
    });
  }

  #dataCall(kind: CallKind, clauses: readonly unknown[]): Promise<void> {
    const runtime = this.#runtime;
    return runtime.inTurn(() => dataCall(runtime, runtime.awaited, kind, clauses));
  }
}
