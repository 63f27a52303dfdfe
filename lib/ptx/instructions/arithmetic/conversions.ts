// `cvt` and `cvt.pack`.
import { type IntegerType, truncate } from '../primitives.js';
import { bitsOf, type Decoders, type Statement } from '../statement.js';
import {
  apply,
  call,
  type Expression,
  extended,
  integerType,
  pack,
  sources,
  unpack,
  widthOfType,
  within,
  write,
} from './expressions.js';
import {
  countOf,
  flushed,
  type Format,
  FORMATS,
  isHalf,
  narrowed,
  type Native,
  nativeOf,
  rectified,
  type Rounding,
  ROUNDING_NAMES,
  ROUNDINGS,
  saturated,
  type Small,
  widened,
} from './formats.js';
import { clamped, INTEGERS, promoted } from './integers.js';

const SCALARS = ['u8', 's8', ...INTEGERS, ...FORMATS] as const;
const PACKED = ['f16x2', 'bf16x2', 'e4m3x2', 'e5m2x2', 'tf32'] as const;
type Scalar = (typeof SCALARS)[number];

const isFloat = (type: Scalar): type is Format => type.includes('f');

const INTEGER_ROUNDINGS = { rni: 'rn', rzi: 'rz', rmi: 'rm', rpi: 'rp' } as const;

function takeIntegerRounding(s: Statement): Rounding | undefined {
  const name = s.option('rni', 'rzi', 'rmi', 'rpi');
  return name && INTEGER_ROUNDINGS[name];
}

function roundedToInteger(value: Expression, type: Native, rounding: Rounding): Expression {
  const name = `roundToInteger<${ROUNDING_NAMES[rounding]}>`;
  return apply(call('conversions.h', name, within(type, 1)), value);
}

/** Converts an integer or a float to f32 or f64. */
function converted(
  value: Expression,
  from: IntegerType | Native,
  to: Native,
  rounding: Rounding,
): Expression {
  if (from === to) return value;
  const isExact = bitsOf(from) < bitsOf(to);
  const operation =
    isExact || rounding === 'rn'
      ? call('conversions.h', `toFloat<${to}>`, [from, to])
      : call('rounding.h', `convertRounded<${to}, ${ROUNDING_NAMES[rounding]}>`, [from, to]);
  return apply(operation, value);
}

function integerToInteger(
  s: Statement,
  a: Expression,
  from: IntegerType,
  to: IntegerType,
): Expression {
  const value = s.flag('sat') ? clamped(a, from, to) : a;
  if (bitsOf(to) > bitsOf(from)) return extended(value, from, widthOfType(to));
  return value.width > widthOfType(to) ? apply(truncate, value) : value;
}

function floatToInteger(s: Statement, a: Expression, from: Format, to: IntegerType): Expression {
  const rounding = takeIntegerRounding(s);
  if (rounding === undefined) throw s.unsupported();
  // The result is clamped with or without this.
  s.flag('sat');
  const native = nativeOf(from);
  const value = widened(from === 'f32' && s.flag('ftz') ? flushed(a, from) : a, from);
  const whole = rounding === 'rz' ? value : roundedToInteger(value, native, rounding);
  const type = bitsOf(to) === 64 ? 'f64' : native;
  const name = `toInteger<${promoted(to)}, ${bitsOf(to)}>`;
  return apply(
    call('conversions.h', name, [type, promoted(to)]),
    converted(whole, native, type, 'rn'),
  );
}

/** Takes `.relu` and `.satfinite`, and gives the step from f32 to a smaller format. */
function takeNarrowing(s: Statement, to: Small, rounding: Rounding): (x: Expression) => Expression {
  const rectifies = s.flag('relu');
  const isFinite = s.flag('satfinite');
  if (!isFinite && bitsOf(to) === 8) throw s.unsupported();
  return (value) => narrowed(rectifies ? rectified(value) : value, to, rounding, isFinite);
}

function toFloat(s: Statement, a: Expression, from: Scalar, to: Format): Expression {
  const flushes = (from === 'f32' || to === 'f32') && s.flag('ftz');
  const source = isFloat(from) ? nativeOf(from) : from;
  const native = nativeOf(to);
  let value = isFloat(from) ? widened(from === 'f32' && flushes ? flushed(a, from) : a, from) : a;

  const integerRounding = from === to && takeIntegerRounding(s);
  if (integerRounding) value = roundedToInteger(value, native, integerRounding);
  const mustRound = !isFloat(from) || bitsOf(from) > bitsOf(to);
  const mayRound = isHalf(to) && from !== to;
  const rounding = mustRound
    ? s.choice(...ROUNDINGS)
    : (mayRound && s.option(...ROUNDINGS)) || 'rn';
  value = converted(value, source, native, isHalf(to) ? 'odd' : rounding);

  if (s.flag('sat')) value = saturated(value, native);
  if (isHalf(to)) return takeNarrowing(s, to, rounding)(value);
  return flushes && (from === 'f64' || from === 'bf16') ? flushed(value, 'f32') : value;
}

function convertScalar(s: Statement, to: Scalar): void {
  const from = s.choice(...SCALARS);
  const a = s.source(1, from, true);
  let value: Expression;
  if (isFloat(to)) value = toFloat(s, a, from, to);
  else if (isFloat(from)) value = floatToInteger(s, a, from, to);
  else value = integerToInteger(s, a, from, to);
  writeExtended(s, to, value);
}

/** The destination may be wider than the type, and is then filled. */
function writeExtended(s: Statement, type: string, value: Expression): void {
  const target = s.operand(0);
  const bits = target.kind === 'register' ? target.bits : 0;
  const isWider = bits > bitsOf(type);
  write(
    s,
    type,
    isWider ? extended(value, integerType(type), bits > 32 ? 64 : 32) : value,
    0,
    true,
  );
}

/** The sources that each of these types may have. */
const PACKED_SOURCES = {
  f16x2: ['f32', 'e4m3x2', 'e5m2x2'],
  bf16x2: ['f32'],
  e4m3x2: ['f32', 'f16x2'],
  e5m2x2: ['f32', 'f16x2'],
  tf32: ['f32'],
} as const;

function convertPacked(s: Statement, to: (typeof PACKED)[number]): void {
  const from = s.choice(...PACKED_SOURCES[to]);
  const rounding = to === 'tf32' ? s.choice('rna', 'rn', 'rz') : s.choice('rn', 'rz');
  const format = to.replace('x2', '') as Small;
  const elements =
    from === 'f32'
      ? (countOf(to) === 2 ? [2, 1] : [1]).map((which) => s.source(which, from, true))
      : unpack(s.source(1, from, true), bitsOf(from) / 2, 2).map((element) =>
          widened(element, from.replace('x2', '') as 'f16' | 'e4m3' | 'e5m2'),
        );
  writeExtended(s, to, pack(elements.map(takeNarrowing(s, format, rounding)), bitsOf(format)));
}

export const CONVERSIONS: Decoders = {
  cvt(s) {
    const to = s.choice(...SCALARS, ...PACKED);
    if (to === 'tf32' || countOf(to) === 2) convertPacked(s, to as (typeof PACKED)[number]);
    else convertScalar(s, to as Scalar);
  },
  'cvt.pack'(s) {
    s.choice('sat');
    const to = s.choice('u2', 's2', 'u4', 's4', 'u8', 's8', 'u16', 's16');
    const bits = bitsOf(to);
    const [a, b] = sources(s, s.choice('s32'), 2).map((value) => clamped(value, 's32', to));
    const rest = bits === 16 ? [] : [s.source(3, s.choice('b32'))];
    write(s, 'u32', pack([b, a, ...rest], bits));
  },
};
