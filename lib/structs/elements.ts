// Which typed arrays suit each type of number.
import type { ScalarType } from '../images/image.js';
import type { ElementType } from '../memory/element-types.js';

const ARRAY_FOR: Record<ScalarType, string> = {
  bool: 'a Uint8Array',
  char: 'a Uint8Array, Int8Array or Buffer',
  int8: 'an Int8Array',
  uint8: 'a Uint8Array or Buffer',
  int16: 'an Int16Array',
  uint16: 'a Uint16Array',
  int32: 'an Int32Array',
  uint32: 'a Uint32Array',
  int64: 'a BigInt64Array',
  uint64: 'a BigUint64Array',
  float16: 'a Float16Array or Uint16Array',
  bfloat16: 'a Uint16Array',
  float32: 'a Float32Array',
  float64: 'a Float64Array',
};

export const arrayFor = (scalar: ScalarType | undefined): string =>
  scalar === undefined ? 'a typed array' : ARRAY_FOR[scalar];

/** Whether an array of these elements may be passed for a pointer to that scalar. */
export function suits(scalar: ScalarType | undefined, { element, size }: ElementType): boolean {
  if (scalar === undefined || scalar === element) return true;
  if (scalar === 'char' || scalar === 'bool') return size === 1;
  return element === 'uint16' && (scalar === 'float16' || scalar === 'bfloat16');
}

/** Whether a view of these elements may be passed by value as a vector of that scalar. */
export function fills(scalar: ScalarType, { element, size }: ElementType): boolean {
  if (size === 1 || element === scalar) return true;
  // Integers may be packed or of the other sign, and are how JavaScript holds 16-bit floats.
  return !element.startsWith('float') && scalar !== 'float32' && scalar !== 'float64';
}

export const withArticle = ({ name }: ElementType): string =>
  `${name.startsWith('I') ? 'an' : 'a'} ${name}`;
