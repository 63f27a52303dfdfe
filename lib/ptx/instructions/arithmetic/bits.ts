// Counting, finding and moving bits.
import { constant, type Width } from '../../ir.js';
import { add, and, compare, not, or, select, shl, shr, sub, truncate, xor } from '../primitives.js';
import type { Decoders, Statement } from '../statement.js';
import {
  apply,
  call,
  type Expression,
  extended,
  isSigned,
  keysOf,
  scalarCall,
  sources,
  widthOfType,
  within,
  write,
} from './expressions.js';
import { least, type Word, WORDS } from './integers.js';

const ofWord = (name: string, value: Expression): Expression =>
  apply(call('bits.h', name, within('u32', 1)), value);

/** The 32-bit words of a value, lowest first. */
function wordsOf(value: Expression): Expression[] {
  if (value.width === 32) return [value];
  return [value, apply(shr('u64'), value, constant(32))].map((part) => apply(truncate, part));
}

const choose = (a: Expression, b: number, ifEqual: Expression, otherwise: Expression): Expression =>
  apply(select(32), apply(compare('eq', 'u32'), a, constant(b)), ifEqual, otherwise);

function leadingZeros(value: Expression): Expression {
  return wordsOf(value)
    .map((word) => ofWord('countLeadingZeros', word))
    .reduce((low, high) => choose(high, 32, apply(add(32), high, low), high));
}

// These two fold constants, so that a field at a known place is only a shift and a mask.
function masked(value: Expression, mask: bigint): Expression {
  if (value.kind === 'constant') return constant(value.value & mask);
  return apply(and(32), value, constant(mask));
}

function lowOnes(count: Expression, width: 32 | 64): Expression {
  if (count.kind !== 'constant') {
    return apply(not(width), apply(shl(width), constant(-1, width), count));
  }
  return constant(count.value < width ? (1n << count.value) - 1n : -1n, width);
}

/** Extends the low `count` bits of a value, with their sign if the type has one. */
function lowBits(value: Expression, type: Word, count: Expression): Expression {
  const width = widthOfType(type);
  if (!isSigned(type)) return apply(and(width), value, lowOnes(count, width));
  const spare = apply(sub(32), constant(width), apply(least('u32'), count, constant(width)));
  return apply(shr(type), apply(shl(width), value, spare), spare);
}

/** Reads the position and the length of a field, which start at that operand. */
const fieldAt = (s: Statement, first: number): Expression[] =>
  [first, first + 1].map((which) => masked(s.source(which, 'u32'), 0xffn));

/** Takes `.clamp` or `.wrap`, and gives what it does to a count of bits. A shift clamps by itself. */
const takeMode = (s: Statement): ((count: Expression) => Expression) =>
  s.choice('clamp', 'wrap') === 'wrap' ? (count) => masked(count, 31n) : (count) => count;

/** The selectors for which a mode of `prmt` stands, by the low two bits of its last operand. */
const PERMUTATIONS = {
  f4e: [0x3210, 0x4321, 0x5432, 0x6543],
  b4e: [0x5670, 0x6701, 0x7012, 0x0123],
  rc8: [0x0000, 0x1111, 0x2222, 0x3333],
  ecl: [0x3210, 0x3211, 0x3222, 0x3333],
  ecr: [0x0000, 0x1110, 0x2210, 0x3210],
  rc16: [0x1010, 0x3232, 0x1010, 0x3232],
};

function selectorsFor(mode: keyof typeof PERMUTATIONS, control: Expression): Expression {
  const index = masked(control, 3n);
  return PERMUTATIONS[mode]
    .map((selectors): Expression => constant(selectors))
    .reduce((earlier, selectors, at) => choose(index, at, selectors, earlier));
}

const blend = (width: Width, mask: Expression, set: Expression, clear: Expression): Expression =>
  apply(xor(width), clear, apply(and(width), mask, apply(xor(width), set, clear)));

export const BIT_MANIPULATION: Decoders = {
  popc(s) {
    const counts = wordsOf(s.source(1, s.choice('b32', 'b64'))).map((x) => ofWord('countOnes', x));
    const total = counts.reduce((low, high) => apply(add(32), low, high));
    write(s, 'u32', total);
  },
  clz(s) {
    write(s, 'u32', leadingZeros(s.source(1, s.choice('b32', 'b64'))));
  },
  bfind(s) {
    const type = s.choice(...WORDS);
    const a = s.source(1, type);
    const { width } = a;
    const signs = apply(shr(type), a, constant(width));
    const zeros = leadingZeros(isSigned(type) ? apply(xor(width), a, signs) : a);
    const found = s.flag('shiftamt')
      ? choose(zeros, width, constant(-1), zeros)
      : apply(sub(32), constant(width - 1), zeros);
    write(s, 'u32', found);
  },
  fns(s) {
    const find = scalarCall('bits.h', 'findNthOne', ['u32', 'u32', 's32', 'u32']);
    const type = s.choice('b32');
    write(s, type, apply(find, ...sources(s, type, 3)));
  },
  brev(s) {
    const type = s.choice('b32', 'b64');
    const reversed = wordsOf(s.source(1, type))
      .map((word) => extended(ofWord('reverseBits', word), 'u32', widthOfType(type)))
      .reduce((high, low) => apply(or(64), apply(shl(64), high, constant(32)), low));
    write(s, type, reversed);
  },
  bfe(s) {
    const type = s.choice(...WORDS);
    const [position, length] = fieldAt(s, 2);
    write(s, type, lowBits(apply(shr(type), s.source(1, type), position), type, length));
  },
  bfi(s) {
    const type = s.choice('b32', 'b64');
    const width = widthOfType(type);
    const [field, base] = sources(s, type, 2);
    const [position, length] = fieldAt(s, 3);
    const mask = apply(shl(width), lowOnes(length, width), position);
    write(s, type, blend(width, mask, apply(shl(width), field, position), base));
  },
  szext(s) {
    const type = s.choice('u32', 's32');
    write(s, type, lowBits(s.source(1, type), type, takeMode(s)(s.source(2, 'u32'))));
  },
  bmsk(s) {
    const type = s.choice('b32');
    const [position, length] = sources(s, type, 2).map(takeMode(s));
    write(s, type, apply(shl(32), lowOnes(length, 32), position));
  },
  prmt(s) {
    const type = s.choice('b32');
    const mode = s.option(...keysOf(PERMUTATIONS));
    const [a, b, c] = sources(s, type, 3);
    const permute = call('bits.h', 'permuteBytes', within('u32', 3));
    write(s, type, apply(permute, a, b, mode ? selectorsFor(mode, c) : c));
  },
};
