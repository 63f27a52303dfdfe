// What the kernels call each type of element. kernels/elements.h has the other half.
import type { ArrayType } from '../types.js';

export interface Element {
  /** Its name in kernels/elements.h. */
  readonly name: string;
  readonly size: number;
  /** The C++ type that an expression sees. */
  readonly value: string;
  /** The class that a kernel's pointer to these elements takes. */
  readonly stored: ArrayType;
  /** The unsigned integers of the same size. */
  readonly bits: ArrayType;
  /** The least and the greatest value, unless it is a float. */
  readonly range: readonly [least: bigint, most: bigint] | undefined;
}

const BITS: Record<number, ArrayType> = {
  1: Uint8Array,
  2: Uint16Array,
  4: Uint32Array,
  8: BigUint64Array,
};

function float(name: string, value: string, stored: ArrayType): Element {
  const size = stored.BYTES_PER_ELEMENT;
  return { name, size, value, stored, bits: BITS[size], range: undefined };
}

function integer(name: string, value: string, stored: ArrayType): Element {
  const count = 2n ** BigInt(8 * stored.BYTES_PER_ELEMENT);
  const least = value.startsWith('unsigned') ? 0n : -count / 2n;
  return { ...float(name, value, stored), range: [least, least + count - 1n] };
}

const UINT8 = integer('Uint8', 'unsigned char', Uint8Array);

/** By the name of the array's class. */
export const ELEMENTS: Readonly<Record<string, Element>> = {
  Int8Array: integer('Int8', 'signed char', Int8Array),
  Uint8Array: UINT8,
  DataView: UINT8,
  Uint8ClampedArray: integer('Uint8Clamped', 'unsigned char', Uint8Array),
  Int16Array: integer('Int16', 'short', Int16Array),
  Uint16Array: integer('Uint16', 'unsigned short', Uint16Array),
  Int32Array: integer('Int32', 'int', Int32Array),
  Uint32Array: integer('Uint32', 'unsigned', Uint32Array),
  BigInt64Array: integer('BigInt64', 'long long', BigInt64Array),
  BigUint64Array: integer('BigUint64', 'unsigned long long', BigUint64Array),
  Float16Array: float('Float16', 'float', Uint16Array),
  Float32Array: float('Float32', 'float', Float32Array),
  Float64Array: float('Float64', 'double', Float64Array),
};

/** What a kernel XORs with each element's rank, to reverse the order or not. */
export const flipMask = ({ size }: Element, isReversed: boolean): bigint =>
  isReversed ? BigInt.asUintN(8 * size, -1n) : 0n;
