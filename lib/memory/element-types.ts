// What a view's elements are. Only built-in getters are asked, since a subclass may override them.
import { invalidArgument } from '../base/errors.js';
import type { ScalarType } from '../images/image.js';
import type { ArrayType, View } from '../types.js';

export type Element = Exclude<ScalarType, 'bool' | 'char' | 'bfloat16'>;

export interface ElementType {
  /** The class's name: 'Float32Array'. */
  readonly name: string;
  readonly element: Element;
  readonly size: number;
}

const ELEMENT_TYPES = new Map(
  (
    [
      ['Int8Array', 'int8', 1],
      ['Uint8Array', 'uint8', 1],
      ['Uint8ClampedArray', 'uint8', 1],
      ['DataView', 'uint8', 1],
      ['Int16Array', 'int16', 2],
      ['Uint16Array', 'uint16', 2],
      ['Int32Array', 'int32', 4],
      ['Uint32Array', 'uint32', 4],
      ['BigInt64Array', 'int64', 8],
      ['BigUint64Array', 'uint64', 8],
      ['Float16Array', 'float16', 2],
      ['Float32Array', 'float32', 4],
      ['Float64Array', 'float64', 8],
    ] as const
  ).map(([name, element, size]): [string, ElementType] => [name, { name, element, size }]),
);

export const TYPED_ARRAY = Object.getPrototypeOf(Int8Array.prototype) as object;

type Getter<T> = (this: unknown) => T;

export function getterOf<T>(prototype: object, key: PropertyKey): Getter<T> {
  return (Object.getOwnPropertyDescriptor(prototype, key) as { get: Getter<T> }).get;
}

export const typedArrayName = getterOf<string | undefined>(TYPED_ARRAY, Symbol.toStringTag);

export function elementTypeOf(view: View): ElementType {
  const type = ELEMENT_TYPES.get(typedArrayName.call(view) ?? 'DataView');
  if (type === undefined) throw invalidArgument('An array', 'of a known element type', view);
  return type;
}

/** Whether one may be copied to the other: they have the same elements, or one is plain bytes. */
export function areCompatible(a: ElementType, b: ElementType): boolean {
  return a.element === b.element || a.size === 1 || b.size === 1;
}

/** Makes host arrays of one class. */
export interface ArrayClass {
  readonly type: ElementType;
  readonly wrap: (buffer: ArrayBuffer) => View;
}

const wrapInBuffer = (buffer: ArrayBuffer): View => Buffer.from(buffer);

/** Checks the `type` that a user gave to an allocation. */
export function toArrayClass(type: unknown): ArrayClass {
  const wrap =
    type === Buffer ? wrapInBuffer : (buffer: ArrayBuffer): View => new (type as ArrayType)(buffer);
  const isArrayType =
    typeof type === 'function' && typeof (type as ArrayType).BYTES_PER_ELEMENT === 'number';
  let sample: unknown;
  try {
    if (isArrayType) sample = wrap(new ArrayBuffer(0));
  } catch {
    // It is refused below.
  }
  if (!ArrayBuffer.isView(sample)) {
    throw invalidArgument('The type', 'a typed array class, such as Float32Array', type);
  }
  return { type: elementTypeOf(sample), wrap };
}

export function arrayClassOf(view: View): ArrayClass {
  const type = elementTypeOf(view);
  if (Buffer.isBuffer(view)) return { type, wrap: wrapInBuffer };
  const Class = builtInClassOf(view, type.name);
  return { type, wrap: (buffer) => new Class(buffer) };
}

/** The name by which another thread finds the class. A subclass goes by its built-in class's. */
export const classNameOf = ({ type, wrap }: ArrayClass): string =>
  wrap === wrapInBuffer ? 'Buffer' : type.name;

/** Returns undefined if this Node has no such class. */
export function arrayClassNamed(name: string): ArrayClass | undefined {
  if (name === 'Buffer') return toArrayClass(Buffer);
  const type = ELEMENT_TYPES.get(name);
  const Class = type && (globalThis as unknown as Partial<Record<string, ArrayType>>)[name];
  return Class && { type, wrap: (buffer) => new Class(buffer) };
}

/** Finds the class in the view's own realm. Jest treats arrays of two realms as unequal. */
function builtInClassOf(view: View, name: string): ArrayType {
  let found = (globalThis as unknown as Record<string, ArrayType>)[name];
  // A subclass may have the same name, so the last one counts.
  for (let at = Reflect.getPrototypeOf(view); at !== null; at = Reflect.getPrototypeOf(at)) {
    const Class: unknown = Object.getOwnPropertyDescriptor(at, 'constructor')?.value;
    if (typeof Class === 'function' && Class.name === name) found = Class as ArrayType;
  }
  return found;
}
