// The float formats, and the steps that lead into and out of them. An operation on halves is done
// in f32.
import { type Compute, constant } from '../../ir.js';
import { and, shl } from '../primitives.js';
import { apply, call, type Expression, within } from './expressions.js';
import { FLUSH_F32 } from './subnormals.js';

export type Format = 'f16' | 'bf16' | 'f32' | 'f64';
/** The formats in which the processor computes. */
export type Native = 'f32' | 'f64';

export const FORMATS = ['f16', 'bf16', 'f32', 'f64'] as const;
export const FLOATS = [...FORMATS, 'f16x2', 'bf16x2'] as const;
export type FloatType = (typeof FLOATS)[number];

export const formatOf = (type: FloatType): Format => type.replace('x2', '') as Format;
export const countOf = (type: string): 1 | 2 => (type.endsWith('x2') ? 2 : 1);
export const nativeOf = (format: Format): Native => (format === 'f64' ? 'f64' : 'f32');
export const isHalf = (format: string): format is 'f16' | 'bf16' => format.endsWith('f16');

export const ROUNDINGS = ['rn', 'rz', 'rm', 'rp'] as const;
/** 'odd' keeps enough of a value that a second rounding, to fewer bits, is as good as the first. */
export type Rounding = (typeof ROUNDINGS)[number] | 'rna' | 'odd';

/** Their names in floats.h. */
export const ROUNDING_NAMES: Record<Rounding, string> = {
  rn: 'kNearest',
  rna: 'kNearestAway',
  rz: 'kTowardZero',
  rm: 'kDown',
  rp: 'kUp',
  odd: 'kToOdd',
};

const FLUSHES: Record<Format, Compute> = {
  f16: call('small-floats.h', 'flushSmall<F16>', within('u32', 1)),
  bf16: call('small-floats.h', 'flushSmall<Bf16>', within('u32', 1)),
  f32: FLUSH_F32,
  f64: call('floats.h', 'flush', within('f64', 1)),
};

/** Turns a subnormal into a zero of the same sign. */
export const flushed = (value: Expression, format: Format): Expression =>
  apply(FLUSHES[format], value);

/** The formats that are narrower than f32, by their names in small-floats.h. */
const SMALL = { f16: 'F16', bf16: 'Bf16', tf32: 'Tf32', e4m3: 'E4m3', e5m2: 'E5m2' };
export type Small = keyof typeof SMALL;

/** Gives a value in the format in which the processor computes with it. This is exact. */
export function widened(value: Expression, format: Exclude<Format | Small, 'tf32'>): Expression {
  if (format === 'f32' || format === 'f64') return value;
  if (format === 'bf16') return apply(shl(32), value, constant(16));
  return apply(call('small-floats.h', `widen<${SMALL[format]}>`, ['u32', 'f32']), value);
}

/** Rounds an f32 to a smaller format. If `isFinite`, too large a value gives the largest finite one. */
export function narrowed(
  value: Expression,
  format: Small,
  rounding: Rounding,
  isFinite = false,
): Expression {
  const name = `narrow<${SMALL[format]}, ${ROUNDING_NAMES[rounding]}, ${String(isFinite)}>`;
  return apply(call('small-floats.h', name, ['f32', 'u32']), value);
}

/** Clamps to the range from 0 to 1. */
export const saturated = (value: Expression, type: Native): Expression =>
  apply(call('floats.h', 'saturate', within(type, 1)), value);

/** Clamps a negative f32 to zero. */
export const rectified = (value: Expression): Expression =>
  apply(call('floats.h', 'rectify', within('f32', 1)), value);

const SIGN_BITS: Record<FloatType, bigint> = {
  f16: 0x8000n,
  bf16: 0x8000n,
  f16x2: 0x80008000n,
  bf16x2: 0x80008000n,
  f32: 1n << 31n,
  f64: 1n << 63n,
};

export const signBits = (type: FloatType): Expression =>
  constant(SIGN_BITS[type], type === 'f64' ? 64 : 32);

export const magnitudeOf = (value: Expression, type: FloatType): Expression =>
  apply(and(value.width), value, constant(~SIGN_BITS[type], value.width));

export const one = (type: Native): Expression =>
  type === 'f32' ? constant(0x3f800000) : constant(0x3ffn << 52n, 64);
