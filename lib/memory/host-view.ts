// Where a user's view lies in host memory. It is worked out once for each view.
import { invalidArgument, OffloadError } from '../native/errors.js';
import { nativeMemory } from '../native/memory.js';
import type { Range } from '../shared/range-tree.js';
import { thisThread } from '../shared/thread.js';
import type { View } from '../types.js';
import { type ElementType, elementTypeOf, getterOf, TYPED_ARRAY } from './element-types.js';

/** Shared buffers are known by their address alone. Any other is in its own thread's space. */
export const SHARED_SPACE = 0;
export const DEVICE_ALIGNMENT = 256;

const gettersOf = (prototype: object) => ({
  buffer: getterOf<ArrayBufferLike>(prototype, 'buffer'),
  byteOffset: getterOf<number>(prototype, 'byteOffset'),
  byteLength: getterOf<number>(prototype, 'byteLength'),
});
const OF_TYPED_ARRAY = gettersOf(TYPED_ARRAY);
const OF_DATA_VIEW = gettersOf(DataView.prototype);
const typedByteLength = OF_TYPED_ARRAY.byteLength;
const isResizable = getterOf<boolean>(ArrayBuffer.prototype, 'resizable');
const { isSharedArrayBuffer } = process.getBuiltinModule('node:util').types;

const hostViews = new WeakMap<View, HostView>();
/** Tells a buffer from a later one at the same address. */
const bufferIds = new WeakMap<ArrayBufferLike, number>();
let lastBufferId = 0;
const managedBuffers = new WeakMap<ArrayBufferLike, number>();

/** Before any view of it is looked up. */
export function markManaged(buffer: ArrayBuffer, device: number): void {
  managedBuffers.set(buffer, device);
}

export function isDetached(buffer: ArrayBufferLike): boolean {
  try {
    new Uint8Array(buffer, 0, 0);
    return false;
  } catch {
    return true;
  }
}

function idOf(buffer: ArrayBufferLike): number {
  let id = bufferIds.get(buffer);
  if (id === undefined)
    bufferIds.set(buffer, (id = lastBufferId = (lastBufferId % 0x7fffffff) + 1));
  return id;
}

/** A view that has been detached keeps the range that it had, so that it can still be released. */
export class HostView implements Range {
  readonly view: View;
  readonly type: ElementType;
  readonly space: number;
  /** Zero if shared. */
  readonly bufferId: number;
  /** The device that addresses these bytes directly, or zero. */
  readonly managedOn: number;
  /** How far the view starts from a multiple of DEVICE_ALIGNMENT within its buffer. */
  readonly phase: number;
  readonly start: number;
  end: number;
  readonly #isDataView: boolean;

  constructor(view: View) {
    this.view = view;
    this.type = elementTypeOf(view);
    this.#isDataView = this.type.name === 'DataView';
    const { buffer } = this;
    const isShared = isSharedArrayBuffer(buffer);
    if (!isShared && isResizable.call(buffer)) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        'A resizable ArrayBuffer could shrink while a device copies it. Use one of fixed length.',
      );
    }
    this.space = isShared ? SHARED_SPACE : thisThread;
    this.bufferId = isShared ? 0 : idOf(buffer);
    this.managedOn = managedBuffers.get(buffer) ?? 0;
    const bytes = this.#byteLength();
    const isPlaced = bytes > 0 || isShared;
    this.phase = isPlaced ? this.#getters.byteOffset.call(view) % DEVICE_ALIGNMENT : 0;
    this.start = isPlaced ? nativeMemory.addressOf(view) : 0;
    this.end = this.start + bytes;
  }

  get buffer(): ArrayBufferLike {
    return this.#getters.buffer.call(this.view);
  }

  get bytes(): number {
    return this.end - this.start;
  }

  get isEmpty(): boolean {
    return this.end === this.start;
  }

  /** Follows a shared buffer that has grown. False if the view is detached. */
  refresh(): boolean {
    const bytes = this.#byteLength();
    if (bytes === 0) return this.isEmpty && !isDetached(this.buffer);
    this.end = this.start + bytes;
    return true;
  }

  /** As `refresh`, for callers that cannot go on without the bytes. */
  require(name?: string): this {
    if (!this.refresh()) throw detachedError(this, name);
    return this;
  }

  get #getters(): typeof OF_TYPED_ARRAY {
    return this.#isDataView ? OF_DATA_VIEW : OF_TYPED_ARRAY;
  }

  #byteLength(): number {
    if (!this.#isDataView) return typedByteLength.call(this.view);
    return isDetached(this.buffer) ? 0 : OF_DATA_VIEW.byteLength.call(this.view);
  }
}

/** Undefined if the value is not a view. */
export function findHostView(value: unknown): HostView | undefined {
  let host = hostViews.get(value as View);
  if (host === undefined && ArrayBuffer.isView(value)) {
    hostViews.set(value, (host = new HostView(value)));
  }
  return host;
}

export function toHostView(what: string, value: unknown): HostView {
  const host = findHostView(value);
  if (host === undefined) throw invalidArgument(what, 'a typed array, Buffer or DataView', value);
  return host;
}

/** For messages: '"weights" (4096 bytes at 0x7f3a10)'. */
export function describeRange({ start, end }: Range, name: string | undefined): string {
  const place = `${end - start} bytes at 0x${start.toString(16)}`;
  return name === undefined ? place : `"${name}" (${place})`;
}

export function describeView(host: HostView, name: string | undefined): string {
  return name === undefined
    ? `the ${host.type.name} of ${describeRange(host, undefined)}`
    : describeRange(host, name);
}

export function detachedError(host: HostView, name: string | undefined): OffloadError {
  return new OffloadError(
    'ERR_DETACHED',
    `The buffer of ${name === undefined ? `this ${host.type.name}` : `"${name}"`} is detached: ` +
      'it was transferred or freed, or it is WebAssembly memory that has grown. ' +
      'Use a view of the buffer that now has the bytes.',
  );
}
