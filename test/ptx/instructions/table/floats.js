// Floats by the book. A JavaScript number holds any value of any of these formats exactly, and
// whatever lies between them is worked out in BigInt.

function format(exponentBits, fractionBits, hasInfinity = true) {
  const bias = 2 ** (exponentBits - 1) - 1;
  const epsilon = 2 ** -fractionBits;
  return {
    bits: 1 + exponentBits + fractionBits,
    fractionBits,
    bias,
    hasInfinity,
    epsilon,
    leastNormal: 2 ** (1 - bias),
    least: 2 ** (1 - bias) * epsilon,
    largest: hasInfinity ? (2 - epsilon) * 2 ** bias : (2 - 2 * epsilon) * 2 ** (bias + 1),
  };
}

export const FORMATS = {
  e4m3: format(4, 3, false),
  e5m2: format(5, 2),
  f16: format(5, 10),
  bf16: format(8, 7),
  tf32: format(8, 10),
  f32: format(8, 23),
  f64: format(11, 52),
};

export const isNegative = (x) => x < 0 || Object.is(x, -0);
export const withSign = (x, negative) => (negative ? -Math.abs(x) : Math.abs(x));
export const flush = (x, { leastNormal }) => (Math.abs(x) < leastNormal ? x * 0 : x);

export function decode(bits, { bits: size, fractionBits, bias, hasInfinity, epsilon, least }) {
  const fraction = Number(BigInt.asUintN(fractionBits, bits));
  const upper = Number(BigInt.asUintN(size, bits) >> BigInt(fractionBits));
  const exponent = upper % (2 * bias + 2);
  const sign = upper === exponent ? 1 : -1;
  if (exponent === 2 * bias + 1) {
    if (hasInfinity) return fraction === 0 ? sign * Infinity : NaN;
    if (fraction === 2 ** fractionBits - 1) return NaN;
  }
  return sign * (exponent ? (1 + fraction * epsilon) * 2 ** (exponent - bias) : fraction * least);
}

const view = new DataView(new ArrayBuffer(8));
const lengthOf = (n) => n.toString(2).length;

/** A finite number as [n, e], for n * 2^e. */
export function exactly(x) {
  view.setFloat64(0, x);
  const exponent = (view.getUint16(0) >> 4) & 0x7ff;
  const n = BigInt.asUintN(52, view.getBigUint64(0)) + (exponent ? 1n << 52n : 0n);
  return [x < 0 ? -n : n, Math.max(exponent, 1) - 1075];
}

/** The bits of the nearest value. */
export function encode(value, to) {
  const x = roundNumber(value, to, 'rn');
  const fraction = BigInt(to.fractionBits);
  const sign = isNegative(x) ? 1n << BigInt(to.bits - 1) : 0n;
  if (Number.isNaN(x)) return (1n << BigInt(to.bits - 1)) - 1n;
  if (!Number.isFinite(x)) return sign | (BigInt(2 * to.bias + 1) << fraction);
  const exponent = Math.max(exactly(x)[1] + 52, 1 - to.bias);
  const significand = BigInt(Math.abs(x) / 2 ** exponent / to.epsilon);
  return sign | ((BigInt(exponent + to.bias - 1) << fraction) + significand);
}

/** Rounds n * 2^e to a multiple of 2^unit, and gives the factor. */
export function roundTo([n, e], unit, mode) {
  if (e >= unit) return n << BigInt(e - unit);
  const shift = BigInt(unit - e);
  const below = n >> shift;
  const rest = n - (below << shift);
  if (rest === 0n || mode === 'rm') return below;
  if (mode === 'rp') return below + 1n;
  if (mode === 'rz') return n < 0n ? below + 1n : below;
  const half = 1n << (shift - 1n);
  const tieGoesUp = mode === 'rna' ? n > 0n : (below & 1n) === 1n;
  return rest > half || (rest === half && tieGoesUp) ? below + 1n : below;
}

export function round([n, e], to, mode) {
  const negative = n < 0n;
  const unit = Math.max(lengthOf(negative ? -n : n) + e - 1, 1 - to.bias) - to.fractionBits;
  const magnitude = Math.abs(Number(roundTo([n, e], unit, mode))) * 2 ** unit;
  const staysFinite = mode === 'rz' || mode === (negative ? 'rp' : 'rm');
  const ifTooLarge = staysFinite ? to.largest : Infinity;
  return withSign(magnitude > to.largest ? ifTooLarge : magnitude, negative);
}

const isOrdinary = (x) => Number.isFinite(x) && x !== 0;

export const roundNumber = (x, to, mode) => (isOrdinary(x) ? round(exactly(x), to, mode) : x);

export function multiplyAdd(a, b, c, to, mode) {
  if (!Number.isFinite(a) || !Number.isFinite(b)) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const [[an, ae], [bn, be], [cn, ce]] = [a, b, c].map(exactly);
  const e = cn === 0n ? ae + be : Math.min(ae + be, ce);
  const sum = ((an * bn) << BigInt(ae + be - e)) + (cn << BigInt(ce - e));
  if (sum !== 0n) return round([sum, e], to, mode);
  const signsAgree = isNegative(a * b) === isNegative(c);
  return withSign(0, signsAgree ? isNegative(c) : mode === 'rm');
}

export const add = (a, b, to, mode) => multiplyAdd(a, 1, b, to, mode);

export const multiply = (a, b, to, mode) =>
  multiplyAdd(a, b, withSign(0, isNegative(a * b)), to, mode);

// These two work to far more bits than they need, and set one more if anything is left over.
export function divide(a, b, to, mode) {
  if (!isOrdinary(a) || !isOrdinary(b)) return a / b;
  const [[an, ae], [bn, be]] = [a, b].map(exactly);
  const quotient = (an << 128n) / bn;
  const sticky = quotient * bn === an << 128n ? 0n : quotient < 0n ? -1n : 1n;
  return round([2n * quotient + sticky, ae - be - 129], to, mode);
}

export function squareRoot(a, to, mode) {
  if (!isOrdinary(a) || a < 0) return Math.sqrt(a);
  const [n, e] = exactly(a);
  const shift = 128 + (e & 1);
  const square = n << BigInt(shift);
  let root = BigInt(Math.ceil(Math.sqrt(Number(square)) * (1 + 2 ** -40)));
  while (root * root > square) root = (root + square / root) / 2n;
  return round([2n * root + (root * root === square ? 0n : 1n), (e - shift) / 2 - 1], to, mode);
}

/** The gap between x and the next value away from zero. */
export const ulpOf = (x, { leastNormal, epsilon }) =>
  2 ** (exactly(Math.max(Math.abs(x), leastNormal))[1] + 52) * epsilon;
