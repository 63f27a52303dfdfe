// What is known, when translating, of how a value differs among the lanes of a gang.
import type { Compute, Primitive, Width } from './ir.js';

/**
 * Each lane has one scalar, the base, plus an offset that is known. An operation on such values is
 * done once, on their bases. If the offsets are all zero, the value is uniform.
 */
export interface Affine {
  /** This is empty for a uniform value. */
  readonly offsets: readonly bigint[];
  /** The base's lowest `knownBits` bits are those of `residue`. */
  readonly knownBits: number;
  readonly residue: bigint;
  /**
   * A 32-bit value may overflow in only some lanes before it is widened. If this is not zero, the
   * value comes with a mask of those lanes, and they have this added too.
   */
  readonly wrap: bigint;
}

export type Value = Affine | 'varying';

export const UNIFORM: Affine = { offsets: [], knownBits: 0, residue: 0n, wrap: 0n };

export const isUniform = (value: Value): boolean =>
  value !== 'varying' && value.offsets.length === 0 && value.wrap === 0n;

/** The value of a constant. */
export function knownValue(value: Value, width: Width): bigint | undefined {
  return value !== 'varying' && isUniform(value) && value.knownBits >= width
    ? value.residue
    : undefined;
}

export function affine(
  width: Width,
  offsets: readonly bigint[],
  knownBits: number,
  residue = 0n,
  wrap = 0n,
): Affine {
  const wrapped = offsets.map((offset) => BigInt.asIntN(width, offset));
  const bits = Math.max(0, Math.min(knownBits, width));
  return {
    offsets: wrapped.some(Boolean) ? wrapped : [],
    knownBits: bits,
    residue: BigInt.asUintN(bits, residue),
    wrap: BigInt.asIntN(width, wrap),
  };
}

export const offsetRange = ({ offsets }: Affine): [bigint, bigint] => [
  offsets.reduce((a, b) => (a < b ? a : b), 0n),
  offsets.reduce((a, b) => (a > b ? a : b), 0n),
];

const trailingZeros = (value: bigint): number =>
  value === 0n ? 64 : (value & -value).toString(2).length - 1;

const zerosOf = ({ knownBits, residue }: Affine): number =>
  Math.min(knownBits, trailingZeros(residue));

function zipOffsets(a: Affine, b: Affine, join: (x: bigint, y: bigint) => bigint): bigint[] {
  const longer = a.offsets.length > 0 ? a.offsets : b.offsets;
  return longer.map((_, lane) => join(a.offsets.at(lane) ?? 0n, b.offsets.at(lane) ?? 0n));
}

/** What is known of a register that may hold either value. */
export function meet(a: Value, b: Value): Value {
  if (a === 'varying' || b === 'varying') return 'varying';
  if (zipOffsets(a, b, (x, y) => x - y).some(Boolean)) return 'varying';
  if (a.wrap && b.wrap && a.wrap !== b.wrap) return 'varying';
  const knownBits = Math.min(a.knownBits, b.knownBits, trailingZeros(a.residue ^ b.residue));
  if (knownBits === a.knownBits && (a.wrap || !b.wrap)) return a;
  return affine(64, a.offsets, knownBits, a.residue, a.wrap || b.wrap);
}

/** Whether the lanes differ only in their lowest `bits`, which are known for each of them. */
function staysWithin(value: Affine, bits: number): boolean {
  const [least, most] = offsetRange(value);
  const low = BigInt.asUintN(bits, value.residue);
  const fits = low + least >= 0n && low + most < 1n << BigInt(bits);
  return fits && bits <= value.knownBits && value.wrap === 0n;
}

function sum(a: Affine, b: Affine, width: Width, sign: bigint): Value {
  if (a.wrap && b.wrap) return 'varying';
  const offsets = zipOffsets(a, b, (x, y) => x + sign * y);
  const bits = Math.min(a.knownBits, b.knownBits);
  return affine(width, offsets, bits, a.residue + sign * b.residue, a.wrap + sign * b.wrap);
}

function scale(a: Affine, factor: bigint, width: Width): Affine {
  const offsets = a.offsets.map((offset) => offset * factor);
  const bits = a.knownBits + trailingZeros(factor);
  return affine(width, offsets, bits, a.residue * factor, a.wrap * factor);
}

function product(a: Affine, b: Affine, width: Width): Value | undefined {
  const [left, right] = [knownValue(a, width), knownValue(b, width)];
  if (right !== undefined) return scale(a, right, width);
  if (left !== undefined) return scale(b, left, width);
  return isUniform(a) && isUniform(b) ? affine(width, [], zerosOf(a) + zerosOf(b)) : undefined;
}

/** The high bits are the same in every lane, and the low ones can be worked out here. */
const bitwise =
  (apply: (x: bigint, y: bigint) => bigint) =>
  (a: Affine, b: Affine, width: Width): Affine | undefined => {
    const bits = Math.min(a.knownBits, b.knownBits);
    if (!staysWithin(a, bits) || !staysWithin(b, bits)) return undefined;
    const [x, y] = [a.residue, b.residue].map((residue) => BigInt.asUintN(bits, residue));
    const offsets = zipOffsets(a, b, (p, q) => apply(x + p, y + q) - apply(x, y));
    return affine(width, offsets, bits, apply(x, y));
  };

function and(a: Affine, b: Affine, width: Width): Affine | undefined {
  const result = bitwise((x, y) => x & y)(a, b, width);
  if (result === undefined) return undefined;
  // Above the bits that both know, the zeros of either one are zeros of the result.
  const { offsets, knownBits, residue } = result;
  const reach = (value: Affine): number =>
    Math.min(value.knownBits, knownBits + trailingZeros(value.residue >> BigInt(knownBits)));
  return affine(width, offsets, Math.max(reach(a), reach(b)), residue);
}

function shiftAmount(amount: Affine, width: Width): bigint | undefined {
  const known = knownValue(amount, 32);
  return known !== undefined && known < width ? known : undefined;
}

function shiftRight(a: Affine, b: Affine, width: Width): Value | undefined {
  // The sign bit must be among those that the lanes share.
  const [by, bits] = [shiftAmount(b, width), Math.min(a.knownBits, width - 1)];
  if (by === undefined || !staysWithin(a, bits)) return undefined;
  const low = BigInt.asUintN(bits, a.residue);
  const offsets = a.offsets.map((offset) => ((low + offset) >> by) - (low >> by));
  return affine(width, offsets, bits - Number(by), low >> by);
}

function extend(a: Affine, _: Affine, width: Width): Value | undefined {
  if (width === 32) return a;
  const bits = Math.min(a.knownBits, 31);
  // The top bit is zero in a constant that is the same whether or not it has a sign.
  const isPositive = a.knownBits === 32 && a.residue < 1n << 31n;
  if (staysWithin(a, bits)) return affine(64, a.offsets, isPositive ? 64 : a.knownBits, a.residue);
  const [least, most] = offsetRange(a);
  if (most - least >= 1n << 31n) return undefined;
  return affine(64, a.offsets, a.knownBits, a.residue, -(1n << 32n));
}

/**
 * `a < b` is the same in all lanes if a's lanes lie in one aligned range, and b is the start of such a
 * range. For `a <= b`, b must be the end of one.
 */
function isBoundary(a: Affine, b: Affine, width: Width, bias: bigint): boolean {
  const bits = Math.min(a.knownBits, b.knownBits, trailingZeros(b.residue + bias), width - 1);
  return isUniform(b) && staysWithin(a, bits);
}

const ordering =
  (bias: bigint): Rule =>
  (a, b, width) =>
    isBoundary(a, b, width, bias) || isBoundary(b, a, width, 1n - bias) ? UNIFORM : undefined;

/** `width` is the result's, or the operands' for a comparison. Undefined means that nothing is known. */
type Rule = (a: Affine, b: Affine, width: Width) => Value | undefined;

const RULES: Partial<Record<Primitive, Rule>> = {
  move: (a) => a,
  add: (a, b, width) => sum(a, b, width, 1n),
  sub: (a, b, width) => sum(a, b, width, -1n),
  not: (a, _, width) => sum(affine(width, [], width, -1n), a, width, -1n),
  mul: product,
  shl(a, b, width) {
    const by = shiftAmount(b, width);
    return by === undefined ? undefined : scale(a, 1n << by, width);
  },
  shr: shiftRight,
  and,
  or: bitwise((x, y) => x | y),
  xor: bitwise((x, y) => x ^ y),
  extend,
  truncate: (a) => affine(32, a.offsets, a.knownBits, a.residue),
  lt: ordering(0n),
  ge: ordering(0n),
  le: ordering(1n),
  gt: ordering(1n),
};

/** What is known of an operation's result. If it is affine, the operation gives its base. */
export function evaluate(operation: Compute, operands: readonly Value[], width: Width): Value {
  const known = operands.filter((value) => value !== 'varying');
  if (known.length < operands.length) return 'varying';
  // The rules are for whole registers of integers.
  const isWhole = operation.operands.every((type) => /^[us](?:32|64)$/.test(type));
  const rule = isWhole && operation.primitive ? RULES[operation.primitive] : undefined;
  const result = rule?.(known[0], known.at(1) ?? UNIFORM, width);
  return result ?? (known.every(isUniform) ? UNIFORM : 'varying');
}
