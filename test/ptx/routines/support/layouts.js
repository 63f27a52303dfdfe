// Which element of a matrix each lane holds, from the formulas of the manual. A layout takes the
// lane's groupID, its threadID_in_group and the element's number, and gives a row and a column.
import { range } from './cases.js';
import { FORMATS, pack, unpack } from './numbers.js';

/** By the bits in an element. Smaller shapes use the first elements of the largest. */
export const MMA = {
  a: {
    1: (g, t, i) => [i % 64 < 32 ? g : g + 8, t * 32 + (i & 31) + (i < 64 ? 0 : 128)],
    4: (g, t, i) => [i % 16 < 8 ? g : g + 8, t * 8 + (i & 7) + (i < 16 ? 0 : 32)],
    8: (g, t, i) => [i % 8 < 4 ? g : g + 8, t * 4 + (i & 3) + (i < 8 ? 0 : 16)],
    16: (g, t, i) => [i % 4 < 2 ? g : g + 8, t * 2 + (i & 1) + (i < 4 ? 0 : 8)],
    32: (g, t, i) => [i % 2 ? g + 8 : g, i < 2 ? t : t + 4],
    64: (g, t, i) => (i % 2 ? [g + 8, i * 2 - 2 + t] : [g, i * 2 + t]),
  },
  b: {
    1: (g, t, i) => [t * 32 + (i & 31) + (i < 32 ? 0 : 128), g],
    4: (g, t, i) => [t * 8 + (i & 7) + (i < 8 ? 0 : 32), g],
    8: (g, t, i) => [t * 4 + (i & 3) + (i < 4 ? 0 : 16), g],
    16: (g, t, i) => [t * 2 + (i & 1) + (i < 2 ? 0 : 8), g],
    32: (g, t, i) => [t + i * 4, g],
    64: (g, t, i) => [t + i * 4, g],
  },
  c: (g, t, i) => [i < 2 ? g : g + 8, t * 2 + (i & 1)],
};

const high = (g) => (g < 4 ? 0 : 4);

/** m8n8k4 for halves, within the product that `g % 4` numbers. */
export const FOUR_PRODUCTS = {
  a: { row: (g, t, i) => [t + high(g), i], col: (g, t, i) => [i + high(g), t] },
  b: { row: (g, t, i) => [t, i + high(g)], col: (g, t, i) => [i, t + high(g)] },
  c: {
    f16: (g, t, i) => [t + high(g), i],
    f32: (g, t, i) => [(t & 1) + (i & 2) + high(g), (i & 4) + (t & 2) + (i & 1)],
  },
};

export const sizesOf = (shape) => shape.match(/\d+/g).map(Number);

export const matrixOf = (rows, columns, make) =>
  range(rows, (row) => range(columns, (column) => make(row, column)));

export const registerBits = (type) => (type === 'f64' ? 64 : 32);

/** Gives a slot for each register. `elementOf` takes a thread and an element's number. */
export function slotsOf(type, count, threads, elementOf) {
  const { bits, encode } = FORMATS[type];
  const run = registerBits(type) / bits;
  const elements = (t, register) => range(run, (i) => encode(elementOf(t, register * run + i)));
  return range(count / run, (register) => range(threads, (t) => pack(elements(t, register), bits)));
}

/** The values of the elements in slots. */
export function valuesIn(type, slots) {
  const { bits, decode } = FORMATS[type];
  const valuesOf = (word) => unpack(word, bits, registerBits(type) / bits);
  // The sign of a zero depends on the order of the sum, which is unspecified.
  return slots.map((slot) => slot.flatMap(valuesOf).map((each) => Number(decode(each)) + 0));
}

export function at(matrix, layout, thread, i) {
  const [row, column] = layout((thread % 32) >> 2, thread % 4, i);
  return matrix[row][column];
}

/** The type of C and D, or of A and B, chooses values whose every sum is exact. */
export function randomValue(type, random) {
  const { bits, edges, decode } = FORMATS[type];
  if (type === 's32') return Number(decode(edges[random(8)]));
  if (/^(?:[su]\d|b1)$/.test(type)) return Number(decode(BigInt(random(2 ** bits))));
  return (random(9) - 4) / 2;
}

const STEPS = { xor: (x, y) => x ^ y, and: (x, y) => x & y };

/** `modifiers` may ask for saturation, or for a logical operation in place of the product. */
export function multiply(a, b, c, modifiers) {
  const step = STEPS[/xor|and/.exec(modifiers)] ?? ((x, y) => x * y);
  const fit = (sum) => {
    if (modifiers.includes('satfinite')) return Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, sum));
    return modifiers.includes('s32') ? sum | 0 : sum;
  };
  return matrixOf(c.length, c[0].length, (row, column) =>
    fit(a[row].reduce((sum, x, k) => sum + step(x, b[k][column]), c[row][column])),
  );
}

/** Names so many registers for a type, from number `first` on. */
export const registersOf = (type, first, count) =>
  range(count, (i) => `${type === 'f64' ? '%d' : '%r'}${first + i}`);
