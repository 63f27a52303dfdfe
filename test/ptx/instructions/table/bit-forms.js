// Logic, shifts, and the instructions that count and move bits. These go one bit at a time.
import { ANYTHING, bitsOf, forms, join, split } from './forms.js';

const BITS = '{b16,b32,b64}';
const WORDS = '{u32,s32,u64,s64}';

/** The bits of a value, lowest first, as numbers. */
const bitsIn = (value, count) =>
  Array.from(BigInt.asUintN(count, value).toString(2).padStart(count, '0'), Number).reverse();

const fromBits = (count, bitAt) =>
  BigInt(`0b${Array.from({ length: count }, (_, at) => +bitAt(count - 1 - at)).join('')}`);

export const LOGIC = {
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  not: (a) => ~a,
  cnot: (a) => BigInt(a === 0n),
};

const logic = ({ words: [opcode], type }) => ({
  sources: Array(LOGIC[opcode].length).fill(type),
  expect: LOGIC[opcode],
});

function lookUp(table, ...values) {
  const [a, b, c] = values.map((value) => bitsIn(value, 32));
  return fromBits(32, (at) => (table >> (4 * a[at] + 2 * b[at] + c[at])) & 1);
}

const lop3 = (table) => () => ({
  sources: ['b32', 'b32', 'b32'],
  operands: `r0, s0, s1, s2, ${table}`,
  expect: (a, b, c) => lookUp(table, a, b, c),
});

const lop3WithPredicate = ({ words }) => ({
  sources: ['b32', 'b32', 'b32', 'pred'],
  results: ['b32', 'pred'],
  operands: 'r0|r1, s0, s1, s2, 0x80, s3',
  expect: (a, b, c, q) => [a & b & c, LOGIC[words[1]](BigInt((a & b & c) !== 0n), q)],
});

const atMost = (x, limit) => (x < limit ? x : BigInt(limit));

const shift = ({ type, has }) => ({
  sources: [type, 'count'],
  expect: (a, count) => (has('shl') ? a << atMost(count, 64) : a >> atMost(count, 64)),
});

const byMode = (count, has) => (has('wrap') ? count % 32n : atMost(count, 32));

const funnelShift = ({ has }) => ({
  sources: ['b32', 'b32', 'count'],
  expect(low, high, count) {
    const both = join([low, high], 32);
    return has('l') ? (both << byMode(count, has)) >> 32n : both >> byMode(count, has);
  },
});

function survey({ words: [opcode], type, has }) {
  const size = bitsOf(type);
  const results = {
    popc: (bits) => bits.filter(Boolean).length,
    clz: (bits) => size - 1 - bits.lastIndexOf(1),
    bfind(bits) {
      const place = bits.lastIndexOf(type.startsWith('s') ? 1 - bits.at(-1) : 1);
      return has('shiftamt') && place >= 0 ? size - 1 - place : place;
    },
    brev: (bits) => `0b${bits.join('')}`,
  };
  return {
    sources: [type],
    results: [opcode === 'brev' ? type : 'u32'],
    expect: (a) => BigInt(results[opcode](bitsIn(a, size))),
  };
}

const findNth = () => ({
  sources: ['b32', 'place', 'count'],
  expect(mask, base, offset) {
    if (base > 31n) return ANYTHING;
    const n = Number(BigInt.asIntN(32, offset));
    const ones = bitsIn(mask, 32).flatMap((bit, place) => (bit ? [BigInt(place)] : []));
    if (n === 0) return ones.includes(base) ? base : -1n;
    const ahead = n > 0 ? ones.filter((x) => x >= base) : ones.filter((x) => x <= base).reverse();
    return ahead[Math.abs(n) - 1] ?? -1n;
  },
});

function extract(type, value, position, length) {
  const size = bitsOf(type);
  const bits = bitsIn(value, size);
  const [start, count] = [Number(position), Number(length)];
  const sign = type.startsWith('s') && count > 0 ? bits[Math.min(start + count, size) - 1] : 0;
  return fromBits(size, (at) => (at < count && start + at < size ? bits[start + at] : sign));
}

function insert(type, field, base, position, length) {
  const [from, into] = [field, base].map((value) => bitsIn(value, bitsOf(type)));
  const start = Number(position);
  return fromBits(into.length, (at) =>
    at >= start && at - start < length ? from[at - start] : into[at],
  );
}

/** `bfe` or `bfi`, with the field's position and length in registers, or as these literals. */
const field =
  (...literals) =>
  ({ type, has }) => {
    const values = has('bfe') ? [type] : [type, type];
    const expect = (...operands) => (has('bfe') ? extract : insert)(type, ...operands, ...literals);
    if (literals.length === 0) return { sources: [...values, 'place', 'place'], expect };
    const operands = ['r0', ...values.map((_, at) => `s${at}`), ...literals].join(', ');
    return { sources: values, operands, expect };
  };

const fieldPastAByte = ({ type }) => ({
  sources: [type, 'count', 'count'],
  expect: (a, position, length) => extract(type, a, position % 256n, length % 256n),
});

const extension = ({ type, has }) => ({
  sources: [type, 'count'],
  expect: (a, count) => extract(type, a, 0, byMode(count, has)),
});

const mask = ({ type, has }) => ({
  sources: ['count', 'count'],
  expect: (position, length) => insert(type, -1n, 0n, byMode(position, has), byMode(length, has)),
});

/** Which of the eight bytes goes to a place, for a selector from 0 to 3. */
const MODES = {
  f4e: (place, selector) => selector + place,
  b4e: (place, selector) => (selector - place) & 7,
  rc8: (_, selector) => selector,
  ecl: Math.max,
  ecr: Math.min,
  rc16: (place, selector) => 2 * (selector % 2) + (place % 2),
};

const permutation = ({ words: [, , mode] }) => ({
  sources: ['b32', 'b32', 'b32'],
  expect(a, b, c) {
    const bytes = split(join([a, b], 32), 's8', 8);
    const picked = split(c, 'u4', 4).map((nibble, place) => {
      if (mode) return bytes[MODES[mode](place, Number(c % 4n))];
      return bytes[nibble % 8n] >> (nibble >= 8n ? 7n : 0n);
    });
    return join(picked, 8);
  },
});

export const BIT_FORMS = [
  forms('{and,or,xor,not}.{pred,b16,b32,b64}', logic),
  forms(`cnot.${BITS}`, logic),
  ...[0, 0xff, 0x1a, 0x40, 0x96, 0xca, 0xe8, 0x01].map((table) => forms('lop3.b32', lop3(table))),
  forms('lop3.{and,or}.b32', lop3WithPredicate),
  forms(`{shl,shr}.${BITS}`, shift),
  forms('shr.{u16,s16,u32,s32,u64,s64}', shift),
  forms('shf.{l,r}.{clamp,wrap}.b32', funnelShift),
  forms('{popc,clz,brev}.{b32,b64}', survey),
  forms(`bfind{,.shiftamt}.${WORDS}`, survey),
  forms('fns.b32', findNth),
  ...[[], [4, 9], [0, 0], [28, 40], [0, 64]].map((literals) =>
    forms('{bfe.u32,bfe.s32,bfe.u64,bfe.s64,bfi.b32,bfi.b64}', field(...literals)),
  ),
  forms('bfe.{u32,s32}', fieldPastAByte),
  forms('szext.{clamp,wrap}.{u32,s32}', extension),
  forms('bmsk.{clamp,wrap}.b32', mask),
  forms('prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}', permutation),
].flat();
