// What each algorithm should give, in plain JavaScript.
import { bytesOf, isBig, isFloat, limitsOf } from './arrays.js';

/** These two are associative and do not commute. The second composes maps x → m·x + c, of 16 bits. */
export const CUSTOM = {
  last: { combine: 'b != 0 ? b : a', identity: 0 },
  affine: {
    combine: '(a >> 16) * (b >> 16) << 16 | (a * (b >> 16) + b) & 0xffff',
    identity: 0x10000,
  },
};

/** Gives the identity, the operator, and what turns an element into a total and back. */
function arithmeticOf(name, Type) {
  const same = (x) => x;
  const plain = { lift: same, lower: same };
  const [least, most] = limitsOf(Type);
  const [min, max] = isBig(Type)
    ? [(a, b) => (b < a ? b : a), (a, b) => (b > a ? b : a)]
    : [Math.min, Math.max];
  if (name === 'min') return { ...plain, identity: most, op: min };
  if (name === 'max') return { ...plain, identity: least, op: max };
  if (name === 'last') {
    return { ...plain, identity: isBig(Type) ? 0n : 0, op: (a, b) => (Number(b) !== 0 ? b : a) };
  }
  if (name === 'affine') {
    const op = (a, b) =>
      ((Math.imul(a >>> 16, b >>> 16) << 16) | ((Math.imul(a, b >>> 16) + b) & 0xffff)) >>> 0;
    return { ...plain, identity: 0x10000, op };
  }
  const op = name === 'sum' ? (a, b) => a + b : (a, b) => a * b;
  const identity = name === 'sum' ? 0 : 1;
  if (isFloat(Type)) return { ...plain, identity, op };
  const wrap = least < 0 ? BigInt.asIntN : BigInt.asUintN;
  return {
    identity: BigInt(identity),
    op: (a, b) => wrap(64, op(a, b)),
    lift: BigInt,
    lower: isBig(Type) ? same : Number,
    store: isBig(Type) ? same : (total) => Number(wrap(32, total)),
  };
}

/** For totals that go into an array of the elements' type. */
function storing(name, Type) {
  if (Type === Uint8ClampedArray && (name === 'sum' || name === 'product')) {
    const exact = arithmeticOf(name, Float64Array);
    return { ...exact, op: (a, b) => Math.min(exact.op(a, b), Number.MAX_SAFE_INTEGER) };
  }
  const arithmetic = arithmeticOf(name, Type);
  return { ...arithmetic, lower: arithmetic.store ?? arithmetic.lower };
}

export function reduce(input, name) {
  const { identity, op, lift, lower } = arithmeticOf(name, input.constructor);
  return lower(input.reduce((total, x) => op(total, lift(x)), identity));
}

export function scan(input, name, exclusive) {
  const { identity, op, lift, lower } = storing(name, input.constructor);
  let total = identity;
  return input.map((x) => {
    const before = total;
    total = op(total, lift(x));
    return lower(exclusive ? before : total);
  });
}

export function reduceByKey({ keys, values }, name) {
  const { identity, op, lift, lower } = storing(name, values.constructor);
  const [firsts, totals] = [[], []];
  keys.forEach((key, i) => {
    if (i === 0 || !(key === keys[i - 1] || Object.is(key, keys[i - 1]))) {
      firsts.push(i);
      totals.push(identity);
    }
    totals.push(op(totals.pop(), lift(values[i])));
  });
  return { keys: gather(keys, firsts), values: values.constructor.from(totals, lower) };
}

/** It copies bytes, since JavaScript may change a NaN's bits. */
export function gather(array, indices) {
  const size = array.BYTES_PER_ELEMENT;
  const result = new array.constructor(indices.length);
  const [from, to] = [bytesOf(array), bytesOf(result)];
  indices.forEach((index, i) => {
    for (let byte = 0; byte < size; byte++) to[i * size + byte] = from[index * size + byte];
  });
  return result;
}

/** The indices in stable sorted order. TypedArray.prototype.sort says where each value belongs. */
export function sortedOrder(keys, descending) {
  const sorted = keys.toSorted();
  if (descending) sorted.reverse();
  // A Map takes -0 for 0.
  const nameOf = (key) => (Object.is(key, -0) ? '-0' : key);
  const next = new Map();
  for (let at = sorted.length - 1; at >= 0; at--) next.set(nameOf(sorted[at]), at);
  const order = new Uint32Array(keys.length);
  keys.forEach((key, index) => {
    const at = next.get(nameOf(key));
    order[at] = index;
    next.set(nameOf(key), at + 1);
  });
  return order;
}

export function topK(input, k, rows, smallest) {
  const length = input.length / rows;
  const indices = new Uint32Array(rows * k);
  for (let row = 0; row < rows; row++) {
    const order = sortedOrder(input.subarray(row * length, (row + 1) * length), !smallest);
    indices.set(order.subarray(0, k), row * k);
  }
  const places = indices.map((index, at) => Math.floor(at / k) * length + index);
  return { values: gather(input, places), indices };
}

/** The high word of a product of two words. */
const highWord = (a, b) =>
  Math.floor((a * (b >>> 16) + Math.floor((a * (b & 0xffff)) / 2 ** 16)) / 2 ** 16);

/** Philox4x32-10, for a counter of four words and a key of two. */
export function philox([a, b, c, d], [low, high]) {
  for (let round = 0; round < 10; round++) {
    [a, b, c, d] = [
      (highWord(0xcd9e8d57, c) ^ b ^ (low + round * 0x9e3779b9)) >>> 0,
      Math.imul(0xcd9e8d57, c) >>> 0,
      (highWord(0xd2511f53, a) ^ d ^ (high + round * 0xbb67ae85)) >>> 0,
      Math.imul(0xd2511f53, a) >>> 0,
    ];
  }
  return [a, b, c, d];
}

/** The bytes of so many counters of a seed's stream. */
export function stream(seed, counters, first = 0) {
  const key = [Number(seed & 0xffffffffn), Number(seed >> 32n)];
  const words = new Uint32Array(4 * counters);
  for (let at = 0; at < counters; at++) {
    const counter = first + at;
    words.set(philox([counter >>> 0, Math.floor(counter / 2 ** 32), 0, 0], key), 4 * at);
  }
  return words.buffer;
}

export function uniform(Type, length, seed) {
  const size = Type.BYTES_PER_ELEMENT;
  const bytes = stream(seed, Math.ceil((length * size) / 16));
  if (!isFloat(Type)) return new Type(bytes, 0, length);
  const [Bits, kept] = { 2: [Uint16Array, 11], 4: [Uint32Array, 24], 8: [BigUint64Array, 53] }[
    size
  ];
  const fraction = (bits) => Number(BigInt(bits) >> BigInt(8 * size - kept)) / 2 ** kept;
  return Type.from(new Bits(bytes, 0, length), fraction);
}

/** In doubles, so a device's floats are only near these. */
export function normal(Type, length, seed) {
  const uniforms = uniform(Type === Float64Array ? Type : Float32Array, length + 1, seed);
  return Float64Array.from({ length }, (_, i) => {
    const [u, v] = uniforms.subarray(i - (i % 2));
    return Math.sqrt(-2 * Math.log(1 - u)) * (i % 2 ? Math.sin : Math.cos)(2 * Math.PI * v);
  });
}
