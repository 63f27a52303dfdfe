// Seeded arrays of every type, rich in the values that go wrong.
import assert from 'node:assert/strict';

/** Float16Array came with Node 24. */
export const TYPES = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[BigInt64Array, BigUint64Array, Float32Array, Float64Array, globalThis.Float16Array],
].filter(Boolean);

export const isFloat = (Type) => Type.name.startsWith('Float');
export const isBig = (Type) => Type.name.startsWith('Big');
export const valueFor = (Type, number) => (isBig(Type) ? BigInt(number) : number);

/** Gives a function that returns a whole number below its argument, which is at most 2 ** 32. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * bound);
  };
}

/** The least and the greatest element. */
export function limitsOf(Type) {
  if (isFloat(Type)) return [-Infinity, Infinity];
  const count = 2n ** BigInt(8 * Type.BYTES_PER_ELEMENT);
  const least = Type.name.includes('Uint') ? 0n : -count / 2n;
  return [least, least + count - 1n].map((limit) => (isBig(Type) ? limit : Number(limit)));
}

function extremesOf(Type) {
  const [least, most] = limitsOf(Type);
  if (isFloat(Type)) return [NaN, -0, 0, least, most, 1, -1];
  const [zero, one] = [0, 1].map((number) => valueFor(Type, number));
  return [least, least + one, most - one, most, zero, one];
}

export const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** Half of the arrays start off a vector's boundary, and so have a neighbour on each side. */
export function blank(Type, length, below) {
  const offset = below(2) * (1 + below(3));
  const whole = new Type(offset + length + 1);
  bytesOf(whole).fill(0x5a);
  return whole.subarray(offset, offset + length);
}

export function copyOf(array, below) {
  const copy = blank(array.constructor, array.length, below);
  bytesOf(copy).set(bytesOf(array));
  return copy;
}

export function filled(Type, length, below, valueAt) {
  const array = blank(Type, length, below);
  for (let i = 0; i < length; i++) array[i] = valueAt(i);
  return array;
}

/** Any bits at all, so floats include subnormals and NaNs of both signs. Extremes make for ties. */
export function anyValues(Type, length, below) {
  const array = blank(Type, length, below);
  const bytes = bytesOf(array);
  for (let i = 0; i < bytes.length; i++) bytes[i] = below(256);
  const extremes = extremesOf(Type);
  for (let count = below(length); count > 0; count--) {
    array[below(length)] = extremes[below(extremes.length)];
  }
  return array;
}

/** Values whose result under the operator does not depend on how they are grouped. */
export function valuesFor(operator, Type, length, below) {
  const pick = (list) => list[below(list.length)];
  if (!isFloat(Type)) {
    const array = anyValues(Type, length, below);
    // A long product of anything but odd numbers is zero.
    const one = valueFor(Type, 1);
    if (operator === 'product' && below(4) > 0) array.forEach((x, i) => (array[i] = x | one));
    // Only a few small values leave a clamped total below 255.
    if (Type === Uint8ClampedArray && below(2)) {
      array.forEach((_, i) => (array[i] = (operator === 'product') + (below(length) < 6)));
    }
    return array;
  }
  const sign = pick([1, -1]);
  const choices = {
    sum: () => (below(129) - 64) / 8,
    product: () => (below(length) < 8 ? pick([2, 0.5, 3]) : pick([1, -1])),
  };
  // With one sign, a minimum or a maximum is often a zero.
  const usual = choices[operator] ?? (() => pick([0, -0, sign * below(1000)]));
  const array = filled(Type, length, below, usual);
  if (length > 0 && below(3) === 0) array[below(length)] = pick(extremesOf(Type));
  return array;
}

/** Every NaN counts as the same value, and the two zeros do not. */
export function assertSameValues(actual, expected, what) {
  assert.equal(actual.constructor, expected.constructor, what);
  assert.equal(actual.length, expected.length, what);
  for (let i = 0; i < expected.length; i++) {
    if (Object.is(actual[i], expected[i])) continue;
    assert.fail(`${what}: element ${i} is ${actual[i]}, not ${expected[i]}`);
  }
}

export function assertSameBits(actual, expected, what) {
  assertSameValues(actual, expected, what);
  assert.equal(Buffer.compare(bytesOf(actual), bytesOf(expected)), 0, `${what}: a NaN has changed`);
}
