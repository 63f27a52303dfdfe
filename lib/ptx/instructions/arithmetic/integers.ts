// Integer arithmetic.
import { type Compute, constant, type Type } from '../../ir.js';
import {
  add,
  compare,
  type IntegerType,
  mul,
  select,
  shl,
  shr,
  sub,
  truncate,
} from '../primitives.js';
import { bitsOf, type Decoder, type Decoders, type Statement } from '../statement.js';
import {
  apply,
  call,
  type Expression,
  extended,
  formula,
  isSigned,
  pack,
  scalarCall,
  sources,
  unpack,
  widthOfType,
  within,
  write,
} from './expressions.js';

export const INTEGERS = ['u16', 's16', 'u32', 's32', 'u64', 's64'] as const;
export const WORDS = ['u32', 's32', 'u64', 's64'] as const;
export type Word = (typeof WORDS)[number];
const SIGNED = ['s16', 's32', 's64'] as const;
const PAIRS = ['u16x2', 's16x2'] as const;

/** The type to which a narrow integer has been extended when an operation sees it. */
export const promoted = (type: IntegerType): IntegerType =>
  `${type[0]}${widthOfType(type)}` as IntegerType;

const binary = (type: IntegerType): [Type, Type, Type] => [type, type, promoted(type)];

export const least = (type: IntegerType): Compute =>
  formula('min', binary(type), (a, b) => `${a} < ${b} ? ${a} : ${b}`);

export const greatest = (type: IntegerType): Compute =>
  formula('max', binary(type), (a, b) => `${a} > ${b} ? ${a} : ${b}`);

export const distance = (type: IntegerType, a: Expression, b: Expression): Expression =>
  apply(sub(a.width), apply(greatest(type), a, b), apply(least(type), a, b));

function rangeOf(type: string): [bigint, bigint] {
  const count = 1n << BigInt(bitsOf(type));
  return isSigned(type) ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

/** Clamps an integer to the range of another type. */
export function clamped(value: Expression, from: IntegerType, to: string): Expression {
  const [[fromLow, fromHigh], [low, high]] = [rangeOf(from), rangeOf(to)];
  const { width } = value;
  const raised = low > fromLow ? apply(greatest(from), value, constant(low, width)) : value;
  return high < fromHigh ? apply(least(from), raised, constant(high, width)) : raised;
}

const saturating = (name: string): Compute => call('integers.h', name, within('s32', 2));

/** The upper half of the whole product. */
export function highProduct(type: IntegerType, a: Expression, b: Expression): Expression {
  if (bitsOf(type) === 16) return apply(shr('u32'), wideProduct(type, a, b), constant(16));
  const make = bitsOf(type) === 64 ? scalarCall : call;
  return apply(make('integers.h', 'multiplyHigh', binary(type)), a, b);
}

function wideProduct(type: IntegerType, a: Expression, b: Expression): Expression {
  const width = bitsOf(type) === 16 ? 32 : 64;
  return apply(mul(width), extended(a, type, width), extended(b, type, width));
}

/** Takes the mode and type of `mul` or `mad`. Gives the product, and its type. */
function product(s: Statement): [Expression, string] {
  const type = s.choice(...INTEGERS);
  const mode = bitsOf(type) === 64 ? s.choice('lo', 'hi') : s.choice('lo', 'hi', 'wide');
  const [a, b] = sources(s, type, 2);
  if (mode === 'wide') return [wideProduct(type, a, b), `${type[0]}${2 * bitsOf(type)}`];
  return [mode === 'hi' ? highProduct(type, a, b) : apply(mul(a.width), a, b), type];
}

/** The same for `mul24` and `mad24`, whose product has 48 bits. */
function product24(s: Statement): [Expression, string] {
  const type = s.choice('u32', 's32');
  const eight = constant(8);
  const [a, b] = sources(s, type, 2).map((x) => apply(shr(type), apply(shl(32), x, eight), eight));
  if (s.choice('lo', 'hi') === 'lo') return [apply(mul(32), a, b), type];
  return [apply(truncate, apply(shr('u64'), wideProduct(type, a, b), constant(16))), type];
}

const multiply =
  (read: typeof product): Decoder =>
  (s) => {
    const [value, type] = read(s);
    write(s, type, value);
  };

const multiplyAdd =
  (read: typeof product): Decoder =>
  (s) => {
    const isHigh = s.syntax.modifiers.includes('hi');
    const [value, type] = read(s);
    const saturates = isHigh && type === 's32' && s.flag('sat');
    const sum = saturates ? saturating('addSaturating') : add(value.width);
    write(s, type, apply(sum, value, s.source(3, type)));
  };

/** Decodes an instruction with two sources, which may be pairs of 16-bit integers. */
function elementwise(
  s: Statement,
  type: (typeof INTEGERS | typeof PAIRS)[number],
  combine: (element: IntegerType, a: Expression, b: Expression) => Expression,
): void {
  const element = type.replace('x2', '') as IntegerType;
  const [a, b] = sources(s, type, 2).map((x) => unpack(x, 16, element === type ? 1 : 2));
  const results = a.map((_, index) => combine(element, a[index], b[index]));
  write(s, type, pack(results, 16));
}

const extremum =
  (pick: (type: IntegerType) => Compute): Decoder =>
  (s) => {
    const type = s.choice(...INTEGERS, ...PAIRS);
    const isRelu = (type === 's32' || type === 's16x2') && s.flag('relu');
    elementwise(s, type, (element, a, b) => {
      const value = apply(pick(element), a, b);
      return isRelu ? apply(greatest('s32'), value, constant(0)) : value;
    });
  };

function quotient(type: IntegerType, a: Expression, b: Expression): Expression {
  const make = bitsOf(type) === 64 ? scalarCall : call;
  return apply(make('integers.h', 'quotient', binary(type)), a, b);
}

/** `dp4a` and `dp2a`, which multiply `count` parts of one source by as many bytes of the other. */
const dotProduct =
  (count: 2 | 4): Decoder =>
  (s) => {
    const firstByte = count === 2 && s.choice('lo', 'hi') === 'hi' ? 2 : 0;
    const parts = (which: number, bits: number): Expression[] => {
      const type = `${isSigned(s.choice('u32', 's32')) ? 's' : 'u'}${bits}` as IntegerType;
      return unpack(s.source(which, 'b32'), bits, 32 / bits).map((x) => extended(x, type, 32));
    };
    const a = parts(1, 32 / count);
    const b = parts(2, 8).slice(firstByte);
    const products = a.map((part, index) => apply(mul(32), part, b[index]));
    const sum = products.reduce((x, y) => apply(add(32), x, y), s.source(3, 'b32'));
    write(s, 'b32', sum);
  };

export const INTEGER_ARITHMETIC: Decoders = {
  add(s) {
    const type = s.choice(...INTEGERS, ...PAIRS);
    const saturates = type === 's32' && s.flag('sat');
    const operation = saturates ? saturating('addSaturating') : add(widthOfType(type));
    elementwise(s, type, (_, a, b) => apply(operation, a, b));
  },
  sub(s) {
    const type = s.choice(...INTEGERS);
    const saturates = type === 's32' && s.flag('sat');
    const operation = saturates ? saturating('subtractSaturating') : sub(widthOfType(type));
    write(s, type, apply(operation, ...sources(s, type, 2)));
  },
  mul: multiply(product),
  mad: multiplyAdd(product),
  mul24: multiply(product24),
  mad24: multiplyAdd(product24),
  div(s) {
    elementwise(s, s.choice(...INTEGERS), quotient);
  },
  rem(s) {
    elementwise(s, s.choice(...INTEGERS), (type, a, b) => {
      const { width } = a;
      const rest = apply(sub(width), a, apply(mul(width), quotient(type, a, b), b));
      // PTX leaves a divisor of zero open. It gives all ones here, as on the cxx engine.
      const isByZero = apply(compare('eq', `u${width}` as IntegerType), b, constant(0, width));
      return apply(select(width), isByZero, constant(-1, width), rest);
    });
  },
  min: extremum(least),
  max: extremum(greatest),
  neg(s) {
    const type = s.choice(...SIGNED);
    const a = s.source(1, type);
    write(s, type, apply(sub(a.width), constant(0, a.width), a));
  },
  abs(s) {
    const type = s.choice(...SIGNED);
    const a = s.source(1, type);
    write(s, type, apply(greatest(type), a, apply(sub(a.width), constant(0, a.width), a)));
  },
  sad(s) {
    const type = s.choice(...INTEGERS);
    const [a, b, c] = sources(s, type, 3);
    write(s, type, apply(add(a.width), distance(type, a, b), c));
  },
  dp4a: dotProduct(4),
  dp2a: dotProduct(2),
};
