// A handle to device memory: an allocation, the device copy of a mapping, or a part of either.
import { describe, invalidArgument, OffloadError } from '../base/errors.js';
import { wholeNumber } from '../base/options.js';
import { MARK, UNSHARED } from '../base/posted.js';
import { type ArrayClass, toArrayClass } from '../memory/element-types.js';
import type { HostView } from '../memory/host-view.js';
import { isLive } from '../shared/records.js';
import type { Transactions } from '../transactions/transactions.js';
import type * as api from '../types.js';
import { type SharedPart, toSharedArray } from './shared-array.js';

/** The device that an array lives on. */
export interface OwningDevice {
  readonly transactions: Transactions;
  read(span: Span): Promise<api.View>;
  share(span: Span): SharedPart;
  expose(buffer: DeviceBuffer): void;
}

/** What an array and its subarrays share. Its allocation is freed when this is collected. */
export interface DeviceBuffer {
  readonly owner: OwningDevice;
  /** The record of its allocation or mapping. The buffer is stale once that record is destroyed. */
  readonly record: number;
  readonly serial: number;
  /** An empty buffer has no block, and this is zero. */
  readonly block: number;
  /** A command that writes this many bytes has overwritten the block, and so clears its poison. */
  readonly bytes: number;
  readonly isMapping: boolean;
  /** For a mapping, the view that it was found by. */
  readonly host?: HostView;
  readonly name: string | undefined;
  /** This is set at once, though the free itself may wait behind deferred calls. */
  isFreed: boolean;
}

/** The part of a buffer that one DeviceArray covers. */
export interface Span {
  readonly buffer: DeviceBuffer;
  readonly arrayClass: ArrayClass;
  readonly address: number;
  readonly bytes: number;
  /** Whether it came from `subarray` or `view`, and so cannot be freed. */
  readonly isSubarray: boolean;
}

export function staleError({ isMapping, isFreed, name }: DeviceBuffer): OffloadError {
  const subject = name === undefined ? 'This device array' : `The device array "${name}"`;
  let cause = 'its device was shut down. Allocate it again';
  if (isFreed) cause = 'it was already freed';
  if (isMapping) cause = 'its mapping has ended. Map the view and call mapped() again';
  return new OffloadError('ERR_STALE_HANDLE', `${subject} is stale: ${cause}.`);
}

/** Throws if the array is stale. The caller holds the lock of its device. */
export function requireLive({ buffer }: Span): void {
  if (!isLive(buffer.record, buffer.serial)) throw staleError(buffer);
}

/** It takes the lock itself. */
export function isUsable({ owner, isFreed, record, serial }: DeviceBuffer): boolean {
  return !isFreed && (owner.transactions.state.ifRunning(() => isLive(record, serial)) ?? false);
}

/** Throws if the array is stale. It takes the lock itself. */
export function checkLive({ buffer }: Span): void {
  if (!isUsable(buffer)) throw staleError(buffer);
}

export function wrongDevice(what: string, span: Span, device: api.Device): OffloadError {
  return new OffloadError(
    'ERR_INVALID_ARGUMENT',
    `${what} is an array on ${span.buffer.owner.transactions.device.id}, not on ${device.id}. ` +
      'Bring it over with copy() first.',
  );
}

function partOf(whole: Span, arrayClass: ArrayClass, byteOffset: number, bytes: number): Span {
  const { buffer, address } = whole;
  return { buffer, arrayClass, address: address + byteOffset, bytes, isSubarray: true };
}

/** Checks the arguments of `view`. */
function viewOf(whole: Span, type: unknown, byteOffset: unknown, length: unknown): Span {
  const arrayClass = toArrayClass(type);
  const { name, size } = arrayClass.type;
  const refuse = (problem: string): OffloadError =>
    new OffloadError('ERR_INVALID_ARGUMENT', `A view as ${name} ${problem}.`);
  const offset = wholeNumber('The byte offset of a view', byteOffset);
  const rest = whole.bytes - offset;
  if (rest < 0) {
    throw refuse(`cannot start at byte ${offset} of ${whole.bytes}. Give a smaller offset`);
  }
  // The address counts, since a subarray may itself start anywhere.
  const excess = (whole.address + offset) % size;
  if (excess !== 0) {
    throw refuse(
      `must be aligned to ${size} bytes, and byte ${offset} of this array is not. ` +
        `The next that is, is byte ${offset + size - excess}`,
    );
  }
  const bytes = length === undefined ? rest : wholeNumber('The length of a view', length) * size;
  if (bytes % size !== 0) {
    throw refuse(`cannot cover ${rest} bytes with elements of ${size}. Give a length`);
  }
  if (bytes > rest) {
    throw refuse(
      `has room for ${Math.floor(rest / size)} elements from byte ${offset}, ` +
        `but got a length of ${bytes / size}`,
    );
  }
  return partOf(whole, arrayClass, offset, bytes);
}

export class DeviceArray<T extends api.View = api.View> implements api.DeviceArray<T> {
  /** This is all that postMessage copies, and lets an error say what the copy was. */
  readonly [MARK] = UNSHARED;
  readonly #span: Span;

  constructor(span: Span) {
    this.#span = span;
  }

  static spanOf(value: unknown): Span | undefined {
    return typeof value === 'object' && value !== null && #span in value ? value.#span : undefined;
  }

  /** The span of an array that must be on `device`. */
  static spanOn(device: api.Device, what: string, value: unknown): Span {
    const span = DeviceArray.spanOf(value);
    if (span === undefined) throw invalidArgument(what, 'an array from allocate or mapped', value);
    if (span.buffer.owner.transactions.device !== device) throw wrongDevice(what, span, device);
    return span;
  }

  get device(): api.Device {
    return this.#span.buffer.owner.transactions.device;
  }

  get length(): number {
    return this.#span.bytes / this.#span.arrayClass.type.size;
  }

  get byteLength(): number {
    return this.#span.bytes;
  }

  get address(): bigint {
    const { buffer, address } = this.#span;
    buffer.owner.expose(buffer);
    return BigInt(address);
  }

  get [Symbol.toStringTag](): string {
    return 'DeviceArray';
  }

  subarray(begin = 0, end: number = this.length): DeviceArray<T> {
    const { arrayClass } = this.#span;
    const areWhole = Number.isInteger(begin) && Number.isInteger(end);
    if (!areWhole || begin < 0 || begin > end || end > this.length) {
      throw new OffloadError(
        'ERR_INVALID_ARGUMENT',
        `The bounds of a subarray must be whole numbers, in order, from 0 to ${this.length}, ` +
          `but got ${describe(begin)} and ${describe(end)}.`,
      );
    }
    checkLive(this.#span);
    const { size } = arrayClass.type;
    return new DeviceArray(partOf(this.#span, arrayClass, begin * size, (end - begin) * size));
  }

  view<C extends api.ArrayType>(
    type: C,
    byteOffset = 0,
    length?: number,
  ): DeviceArray<InstanceType<C>> {
    const span = viewOf(this.#span, type, byteOffset, length);
    checkLive(span);
    return new DeviceArray(span);
  }

  read(): Promise<T> {
    return this.#span.buffer.owner.read(this.#span) as Promise<T>;
  }

  async at(index: number): Promise<api.ElementOf<T>> {
    const { length } = this;
    if (!Number.isInteger(index) || index < -length || index >= length) {
      const range =
        length === 0 ? 'inside the array, which is empty' : `from -${length} to ${length - 1}`;
      throw invalidArgument('The index of at', `a whole number ${range}`, index);
    }
    const { buffer, arrayClass } = this.#span;
    const { name, size } = arrayClass.type;
    // A DataView has no indices, so its bytes stand for its elements.
    const indexed = name === 'DataView' ? toArrayClass(Uint8Array) : arrayClass;
    const element = partOf(this.#span, indexed, (index < 0 ? index + length : index) * size, size);
    const values = (await buffer.owner.read(element)) as Uint8Array | BigInt64Array;
    return values[0] as api.ElementOf<T>;
  }

  share(): api.SharedArray<T> {
    return toSharedArray(this.#span.buffer.owner.share(this.#span)) as api.SharedArray<T>;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `DeviceArray<${this.#span.arrayClass.type.name}>(${this.length}) on ${this.device.id}`;
  }
}
