// The video instructions, without operand selectors. CUDA's SIMD intrinsics and CUB use these.
import { constant } from '../../ir.js';
import { add, and, compare, type IntegerType, select, shl, shr, sub } from '../primitives.js';
import type { Decoder, Decoders, Statement } from '../statement.js';
import { apply, type Expression, extended, pack, unpack, write } from './expressions.js';
import { clamped, distance, greatest, least } from './integers.js';

/** A function of two parts, which have been extended to s32. */
type Combine = (a: Expression, b: Expression) => Expression;

const takeSign = (s: Statement): string => s.choice('u32', 's32')[0];

/** Halves round away from zero. */
const average: Combine = (a, b) => {
  const sum = apply(add(32), a, b);
  const nudge = apply(add(32), constant(1), apply(shr('s32'), sum, constant(31)));
  return apply(shr('s32'), apply(add(32), sum, nudge), constant(1));
};

/** Combines the parts of two sources, and then packs the results or adds them to the third. */
function writeParts(s: Statement, count: 2 | 4, combine: Combine): void {
  const bits = 32 / count;
  const [a, b] = [1, 2].map((which) => {
    const type = `${takeSign(s)}${bits}` as IntegerType;
    return unpack(s.source(which, 'b32'), bits, count).map((part) => extended(part, type, 32));
  });
  const results = a.map((part, index) => combine(part, b[index]));
  const c = s.source(3, 'b32');
  const sum = results.reduce((x, y) => apply(add(32), x, y), c);
  write(s, 'b32', s.flag('add') ? sum : pack(results, bits));
}

const simd =
  (count: 2 | 4, combine: Combine): Decoder =>
  (s) => {
    const type = `${takeSign(s)}${32 / count}`;
    const saturates = s.flag('sat');
    writeParts(s, count, (a, b) =>
      saturates ? clamped(combine(a, b), 's32', type) : combine(a, b),
    );
  };

const simdComparison =
  (count: 2 | 4): Decoder =>
  (s) => {
    const test = compare(s.choice('eq', 'ne', 'lt', 'le', 'gt', 'ge'), 's32');
    writeParts(s, count, (a, b) => apply(select(32), apply(test, a, b), constant(1), constant(0)));
  };

const COMBINATIONS: Record<string, Combine> = {
  vadd: (a, b) => apply(add(32), a, b),
  vsub: (a, b) => apply(sub(32), a, b),
  vavrg: average,
  vabsdiff: (a, b) => distance('s32', a, b),
  vmin: (a, b) => apply(least('s32'), a, b),
  vmax: (a, b) => apply(greatest('s32'), a, b),
};

/** A whole word. Without `.sat`, `.min` and `.max`, no bit above the 32nd counts. */
const scalar =
  (combine: (s: Statement, type: IntegerType) => Combine): Decoder =>
  (s) => {
    const [, type] = [0, 1, 2].map(() => s.choice('u32', 's32'));
    const value = combine(s, type)(s.source(1, 'b32'), s.source(2, 'b32'));
    write(s, 'b32', s.flag('add') ? apply(add(32), value, s.source(3, 'b32')) : value);
  };

const shift = (operation: typeof shr): Decoder =>
  scalar((s, type) => {
    const wraps = s.choice('clamp', 'wrap') === 'wrap';
    return (a, b) => apply(operation(type), a, wraps ? apply(and(32), b, constant(31)) : b);
  });

export const VIDEO: Decoders = {
  ...Object.fromEntries(
    Object.entries(COMBINATIONS).flatMap(([opcode, combine]) =>
      ([2, 4] as const).map((count) => [`${opcode}${count}`, simd(count, combine)]),
    ),
  ),
  vset2: simdComparison(2),
  vset4: simdComparison(4),
  vadd: scalar(() => COMBINATIONS.vadd),
  vsub: scalar(() => COMBINATIONS.vsub),
  vshl: shift(() => shl(32)),
  vshr: shift(shr),
};
