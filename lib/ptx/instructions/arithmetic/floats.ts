// Sums, products, extremes and signs of floats, in every format.
import type { Compute } from '../../ir.js';
import { and, or, xor } from '../primitives.js';
import type { Decoder, Decoders, Statement } from '../statement.js';
import {
  apply,
  call,
  type Expression,
  formula,
  pack,
  scalarCall,
  sources,
  unpack,
  within,
  write,
} from './expressions.js';
import {
  countOf,
  FLOATS,
  type FloatType,
  flushed,
  type Format,
  formatOf,
  isHalf,
  magnitudeOf,
  narrowed,
  type Native,
  nativeOf,
  rectified,
  type Rounding,
  ROUNDING_NAMES,
  ROUNDINGS,
  saturated,
  signBits,
  widened,
} from './formats.js';

/** Later GPUs have forms with two types. Those are refused before their operands seem too narrow. */
function takeType(s: Statement): FloatType {
  const type = s.choice(...FLOATS);
  if (s.option(...FLOATS)) throw s.unsupported();
  return type;
}

/** Takes `.ftz`, if the type may have it. */
export const takeFlush = (s: Statement, type: FloatType): boolean =>
  ['f16', 'f32'].includes(formatOf(type)) && s.flag('ftz');

/** The one or two elements of a value, as f32 or f64. */
export function elementsOf(value: Expression, type: FloatType, flushes: boolean): Expression[] {
  const format = formatOf(type);
  return unpack(value, 16, countOf(type)).map((element) =>
    widened(flushes ? flushed(element, format) : element, format),
  );
}

/** Writes a function of `count` sources, which it is given element by element, as f32 or f64. */
export function elementwise(
  s: Statement,
  type: FloatType,
  count: number,
  body: (...elements: Expression[]) => Expression,
  flushes = takeFlush(s, type),
): void {
  const format = formatOf(type);
  const values = sources(s, type, count).map((value) => elementsOf(value, type, flushes));
  const results = values[0].map((_, index) => {
    const native = body(...values.map((elements) => elements[index]));
    const result = isHalf(format) ? narrowed(native, format, 'rn') : native;
    return flushes ? flushed(result, format) : result;
  });
  write(s, type, pack(results, 16));
}

const infix = (name: string, sign: string) => (type: Native) =>
  formula(name, within(type, 2), (a, b) => `${a} ${sign} ${b}`);

const NEAREST = {
  add: infix('add', '+'),
  subtract: infix('sub', '-'),
  multiply: infix('mul', '*'),
  divide: infix('div', '/'),
  multiplyAdd: (type: Native) => call('floats.h', 'multiplyAdd', within(type, 3)),
  squareRoot: (type: Native) => call('floats.h', 'squareRoot', within(type, 1)),
};

/** One of the operations that IEEE 754 defines. */
export function exact(name: keyof typeof NEAREST, type: Native, rounding: Rounding): Compute {
  const nearest = NEAREST[name](type);
  if (rounding === 'rn') return nearest;
  const make = type === 'f32' || name === 'add' || name === 'subtract' ? call : scalarCall;
  const signature = within(type, nearest.operands.length);
  return make('rounding.h', `${name}Rounded<${ROUNDING_NAMES[rounding]}>`, signature);
}

/** Takes `.sat` or `.relu`, and gives the step that does it. */
function takeClamp(
  s: Statement,
  format: Format,
  mayRectify: boolean,
): (x: Expression) => Expression {
  if ((format === 'f32' || format === 'f16') && s.flag('sat')) return (x) => saturated(x, 'f32');
  return mayRectify && s.flag('relu') ? rectified : (x) => x;
}

/** A sum or product of halves is near enough in f32 that rounding it twice does no harm. */
const basic =
  (name: 'add' | 'subtract' | 'multiply'): Decoder =>
  (s) => {
    const type = takeType(s);
    const format = formatOf(type);
    const rounding = (isHalf(format) ? s.option('rn') : s.option(...ROUNDINGS)) ?? 'rn';
    const operation = exact(name, nativeOf(format), rounding);
    const clamp = takeClamp(s, format, false);
    elementwise(s, type, 2, (a, b) => clamp(apply(operation, a, b)));
  };

const HALF_MULTIPLY_ADDS = {
  f16: call('rounding.h', 'multiplyAddHalves', within('f32', 3)),
  bf16: exact('multiplyAdd', 'f32', 'odd'),
};

const multiplyAdd: Decoder = (s) => {
  const type = takeType(s);
  const format = formatOf(type);
  const rounding = isHalf(format) ? s.choice('rn') : s.choice(...ROUNDINGS);
  const operation = isHalf(format)
    ? HALF_MULTIPLY_ADDS[format]
    : exact('multiplyAdd', format, rounding);
  const clamp = takeClamp(s, format, isHalf(format));
  elementwise(s, type, 3, (a, b, c) => clamp(apply(operation, a, b, c)));
};

const extremum =
  (name: 'minimum' | 'maximum'): Decoder =>
  (s) => {
    const type = s.choice(...FLOATS);
    const native = nativeOf(formatOf(type));
    if (s.operandCount === 4) throw s.unsupported(`${s.spelling} with three sources`);
    const keepsNan = type !== 'f64' && s.flag('NaN');
    const xorsSigns = type !== 'f64' && s.flag('xorsign');
    const pick = call('floats.h', keepsNan ? `${name}OrNan` : name, within(native, 2));
    if (!xorsSigns) {
      elementwise(s, type, 2, (a, b) => apply(pick, a, b));
      return;
    }
    s.choice('abs');
    const withSign = call('floats.h', 'withSignUnlessNan', within('f32', 2));
    elementwise(s, type, 2, (a, b) => {
      const magnitude = apply(pick, magnitudeOf(a, 'f32'), magnitudeOf(b, 'f32'));
      return apply(withSign, magnitude, apply(xor(32), a, b));
    });
  };

/** `neg` and `abs`, which change only the signs. */
const signChange =
  (change: (value: Expression, type: FloatType) => Expression): Decoder =>
  (s) => {
    const type = s.choice(...FLOATS);
    const value = s.source(1, type);
    const flush = (): Expression[] =>
      unpack(value, 16, countOf(type)).map((element) => flushed(element, formatOf(type)));
    write(s, type, change(takeFlush(s, type) ? pack(flush(), 16) : value, type));
  };

/** As a float, a negation can become part of a multiply-add. */
function negated(value: Expression, type: FloatType): Expression {
  if (type !== 'f32' && type !== 'f64') return apply(xor(value.width), value, signBits(type));
  const negate = formula('neg', within(type, 1), (a) => `-${a}`);
  return apply(negate, value);
}

export const FLOAT_ARITHMETIC: Decoders = {
  add: basic('add'),
  sub: basic('subtract'),
  mul: basic('multiply'),
  fma: multiplyAdd,
  mad: multiplyAdd,
  min: extremum('minimum'),
  max: extremum('maximum'),
  neg: signChange(negated),
  abs: signChange(magnitudeOf),
  copysign(s) {
    const type = s.choice('f32', 'f64');
    const [a, b] = sources(s, type, 2);
    const sign = apply(and(a.width), a, signBits(type));
    write(s, type, apply(or(a.width), sign, magnitudeOf(b, type)));
  },
};
