// An array that a user gave to an algorithm, and the checks between two of them.
//
// Only this file looks beneath the public API, and only to read two things that it does not tell: a
// device array's element type, and whether two arrays overlap.
import { DeviceArray, type Span } from '../arrays/device-array.js';
import { invalidArgument, OffloadError } from '../base/errors.js';
import { type ArrayClass, arrayClassOf } from '../memory/element-types.js';
import { findHostView, HostView } from '../memory/host-view.js';
import { withArticle } from '../structs/elements.js';
import type * as api from '../types.js';
import { type Element, ELEMENTS } from './elements.js';
import type { Data } from './types.js';

type ViewClass = new (buffer: ArrayBufferLike, byteOffset: number, length: number) => api.View;

export const refusal = (message: string): OffloadError =>
  new OffloadError('ERR_INVALID_ARGUMENT', message);

export const isData = (value: unknown): value is Data =>
  ArrayBuffer.isView(value) || DeviceArray.spanOf(value) !== undefined;

export class Operand {
  /** What messages call it, such as "sort's keys". */
  readonly name: string;
  readonly element: Element;
  readonly length: number;
  readonly #device: api.Device;
  readonly #data: Data;
  readonly #memory: HostView | Span;
  readonly #arrayClass: ArrayClass;

  constructor(device: api.Device, name: string, data: unknown) {
    if (!isData(data)) throw invalidArgument(name, 'a typed array or a device array', data);
    const memory = findHostView(data)?.require(name) ?? DeviceArray.spanOn(device, name, data);
    this.name = name;
    this.#device = device;
    this.#data = data;
    this.#memory = memory;
    this.#arrayClass = memory instanceof HostView ? arrayClassOf(memory.view) : memory.arrayClass;
    this.element = ELEMENTS[this.#arrayClass.type.name];
    this.length = memory.bytes / this.element.size;
  }

  /** The same memory, as elements of the same size that a kernel's pointer accepts. */
  as(type: api.ArrayType): Data {
    const memory = this.#memory;
    if (!(memory instanceof HostView)) return (this.#data as api.DeviceArray).view(type);
    return new (type as ViewClass)(memory.buffer, memory.byteOffset, this.length);
  }

  get stored(): Data {
    return this.as(this.element.stored);
  }

  get bits(): Data {
    return this.as(this.element.bits);
  }

  /** A host array of the same class. */
  arrayOver(buffer: ArrayBuffer): api.View {
    return this.#arrayClass.wrap(buffer);
  }

  requireLengthOf(other: Operand): void {
    if (this.length === other.length) return;
    throw refusal(
      `${this.name} and ${other.name} must have the same length, but have ${this.length} and ` +
        `${other.length} elements. Use subarray.`,
    );
  }

  requireTypeOf(other: Operand): void {
    if (this.element === other.element) return;
    const [own, others] = [this, other].map((each) => withArticle(each.#arrayClass.type));
    throw refusal(
      `${this.name} and ${other.name} must have the same element type, but are ${own} and ` +
        `${others}. Convert one with map.`,
    );
  }

  requireRoomFor(count: number): void {
    if (count <= this.length) return;
    throw refusal(
      `${this.name} has room for ${this.length} elements, but there are ${count} results, so ` +
        'none was written. Give a longer array.',
    );
  }

  /** Threads would overwrite elements that others have yet to read. */
  requireApartFrom(other: Operand): void {
    if (this.#distanceFrom(other) === undefined) return;
    throw refusal(`${this.name} must not overlap ${other.name}. Give it memory of its own.`);
  }

  /** Whether the two are the same elements. It throws if they overlap in any other way. */
  isSameAs(other: Operand): boolean {
    const distance = this.#distanceFrom(other);
    if (distance === undefined) return false;
    if (distance === 0 && this.element.size === other.element.size) return true;
    throw refusal(
      `${this.name} overlaps ${other.name}, but not element for element. Give it either the ` +
        'very same elements, or memory of its own.',
    );
  }

  /** In bytes. Returns undefined unless they overlap. */
  #distanceFrom(other: Operand): number | undefined {
    const [own, others] = [this.#memory, other.#memory];
    if (own.bytes === 0 || others.bytes === 0) return undefined;
    const distance =
      own instanceof HostView && others instanceof HostView
        ? own.start - others.start
        : this.#deviceAddress() - other.#deviceAddress();
    return distance < others.bytes && -distance < own.bytes ? distance : undefined;
  }

  /** A host array can share memory with a device array only while it is present. Otherwise, NaN. */
  #deviceAddress(): number {
    const memory = this.#memory;
    if (!(memory instanceof HostView)) return memory.address;
    if (memory.managedOn !== 0 || !this.#device.isPresent(memory.view)) return NaN;
    return DeviceArray.spanOf(this.#device.mapped(memory.view))?.address ?? NaN;
  }
}
