// Comparisons, and choices between two values.
import { type Compute, constant } from '../../ir.js';
import { compare, type Comparison, not, select, sub } from '../primitives.js';
import { bitsOf, type Decoders, type Statement } from '../statement.js';
import {
  apply,
  evaluate,
  type Expression,
  formula,
  integerType,
  keysOf,
  pack,
  sources,
  write,
} from './expressions.js';
import { elementsOf, takeFlush } from './floats.js';
import { FLOATS, formatOf, magnitudeOf, type Native, nativeOf } from './formats.js';
import { INTEGERS } from './integers.js';
import { BITS, CONNECTIVES } from './logic.js';

const SIGNED_TESTS = ['eq', 'ne', 'lt', 'le', 'gt', 'ge'] as const;
const UNSIGNED_TESTS = { lo: 'lt', ls: 'le', hi: 'gt', hs: 'ge' } as const;

/** Each is false if either value is NaN. */
const ORDERED = {
  eq: (a, b) => `${a} == ${b}`,
  ne: (a, b) => `(${a} < ${b}) | (${a} > ${b})`,
  lt: (a, b) => `${a} < ${b}`,
  le: (a, b) => `${a} <= ${b}`,
  gt: (a, b) => `${a} > ${b}`,
  ge: (a, b) => `${a} >= ${b}`,
  num: (a, b) => `(${a} == ${a}) & (${b} == ${b})`,
} satisfies Record<string, Compute['code']>;

/** Each is the opposite of an ordered test. */
const UNORDERED = {
  neu: 'eq',
  equ: 'ne',
  geu: 'lt',
  gtu: 'le',
  leu: 'gt',
  ltu: 'ge',
  nan: 'num',
} as const;

const ordered = (test: keyof typeof ORDERED, type: Native): Compute =>
  formula(test, [type, type, 'pred'], ORDERED[test]);

function takeIntegerTest(s: Statement, type: string): Comparison {
  if (type.startsWith('b')) return s.choice('eq', 'ne');
  const unsigned = type.startsWith('u') ? s.option(...keysOf(UNSIGNED_TESTS)) : undefined;
  return unsigned ? UNSIGNED_TESTS[unsigned] : s.choice(...SIGNED_TESTS);
}

/** Takes the test and the type of `set` or `setp`. Gives the outcome for each element. */
function outcomes(s: Statement): Expression[] {
  const type = s.option(...FLOATS);
  if (type === undefined) {
    const integer = s.choice(...BITS, ...INTEGERS);
    const test = compare(takeIntegerTest(s, integer), integerType(integer));
    return [apply(test, ...sources(s, integer, 2))];
  }
  const flushes = takeFlush(s, type);
  const [a, b] = sources(s, type, 2).map((value) => elementsOf(value, type, flushes));
  const opposite = s.option(...keysOf(UNORDERED));
  const name = opposite ? UNORDERED[opposite] : s.choice(...keysOf(ORDERED));
  return a.map((_, index) => {
    const outcome = apply(ordered(name, nativeOf(formatOf(type))), a[index], b[index]);
    return opposite ? apply(not(1), outcome) : outcome;
  });
}

/** Takes `.and`, `.or` or `.xor`, and joins each outcome with the last operand. */
function joined(s: Statement, values: Expression[]): Expression[] {
  const connective = s.option(...keysOf(CONNECTIVES));
  if (connective === undefined) return values;
  const other = s.source(3, 'pred');
  return values.map((value) => apply(CONNECTIVES[connective](1), value, other));
}

/** What `set` writes in an element for true. Integers get all ones. */
const TRUTHS = {
  f16: 0x3c00,
  f16x2: 0x3c00,
  bf16: 0x3f80,
  bf16x2: 0x3f80,
  f32: 0x3f800000,
  u16: -1,
  s16: -1,
  u32: -1,
  s32: -1,
};

const LANDMARKS = {
  f32: { normal: 1n << 23n, infinity: 0xffn << 23n },
  f64: { normal: 1n << 52n, infinity: 0x7ffn << 52n },
};

/** The magnitudes of each class of floats, as integers. The range omits its end, and may wrap. */
const CLASSES = {
  finite: ({ infinity }) => [0n, infinity],
  infinite: ({ infinity }) => [infinity, infinity + 1n],
  number: ({ infinity }) => [0n, infinity + 1n],
  notanumber: ({ infinity }) => [infinity + 1n, 0n],
  normal: ({ normal, infinity }) => [normal, infinity],
  subnormal: ({ normal }) => [1n, normal],
} satisfies Record<string, (landmarks: (typeof LANDMARKS)['f32']) => [bigint, bigint]>;

const SELECTABLE = [...BITS, ...INTEGERS, 'f32', 'f64'] as const;

export const COMPARISONS: Decoders = {
  setp(s) {
    const values = outcomes(s);
    const targets = s.items(0);
    if (targets.length === 1 && values.length === 1) {
      write(s, 'pred', joined(s, values)[0], targets[0]);
      return;
    }
    const first = evaluate(s, values[0]);
    const both = joined(s, [first, values.at(1) ?? apply(not(1), first)]);
    const results = both.map((value) => evaluate(s, value));
    s.items(0, 2).forEach((target, index) => {
      write(s, 'pred', results[index], target);
    });
  },
  set(s) {
    const type = s.choice(...keysOf(TRUTHS));
    const results = joined(s, outcomes(s)).map((outcome) =>
      apply(select(32), outcome, constant(TRUTHS[type]), constant(0)),
    );
    if (results.length === 2 ? bitsOf(type) !== 32 : type.endsWith('x2')) throw s.unsupported();
    write(s, type, pack(results, 16));
  },
  selp(s) {
    const type = s.choice(...SELECTABLE);
    const [a, b] = sources(s, type, 2);
    write(s, type, apply(select(a.width), s.source(3, 'pred'), a, b));
  },
  slct(s) {
    const type = s.choice(...SELECTABLE);
    const [a, b] = sources(s, type, 2);
    const kind = s.choice('s32', 'f32');
    const c = s.source(3, kind);
    const condition =
      kind === 's32'
        ? apply(compare('ge', kind), c, constant(0))
        : apply(ordered('ge', kind), ...elementsOf(c, kind, s.flag('ftz')), constant(0));
    write(s, type, apply(select(a.width), condition, a, b));
  },
  testp(s) {
    const type = s.choice('f32', 'f64');
    const name = s.choice(...keysOf(CLASSES));
    const [start, end] = CLASSES[name](LANDMARKS[type]);
    const magnitude = magnitudeOf(s.source(1, type), type);
    const { width } = magnitude;
    const offset = apply(sub(width), magnitude, constant(start, width));
    const isWithin = apply(compare('lt', integerType(type)), offset, constant(end - start, width));
    // PTX counts the zeros as normal.
    const isZero = apply(compare('eq', integerType(type)), magnitude, constant(0, width));
    write(s, 'pred', name === 'normal' ? apply(CONNECTIVES.or(1), isWithin, isZero) : isWithin);
  },
};
