// Float arithmetic: exact where PTX is, and within the manual's error where it is not.
import * as exact from './floats.js';
import { decode, flush, FORMATS, isNegative, roundNumber, ulpOf, withSign } from './floats.js';
import {
  CANONICAL_NAN,
  floatTest,
  formatOf,
  forms,
  numbersOf,
  rectify,
  saturate,
} from './forms.js';

const MODES = '{rn,rz,rm,rp}';

export const modeOf = (words) => words.find((word) => /^r(?:n|na|z|m|p)$/.test(word)) ?? 'rn';

/** Applies `.ftz` to a result. The manual does not say whether that comes before the rounding. */
export function flushedResults(roundIn, mode, format) {
  const result = roundIn(mode);
  const isBorderline = Math.abs(result) === format.leastNormal;
  return [result, ...(isBorderline ? [roundIn('rz')] : [])].map((x) => flush(x, format));
}

/** A form that works on each element alone. `wanted` is given numbers. */
const elementwise = ({ type, has }, count, wanted) => ({
  sources: Array(count).fill(type),
  expect(...sources) {
    const values = sources.map((bits) => numbersOf(bits, type, has('ftz')));
    const results = values[0].map((_, at) => wanted(...values.map((numbers) => numbers[at])));
    return floatTest(type, results);
  },
});

const ROUNDED = {
  add: exact.add,
  sub: (a, b, to, mode) => exact.add(a, -b, to, mode),
  mul: exact.multiply,
  fma: exact.multiplyAdd,
  mad: exact.multiplyAdd,
  div: exact.divide,
  rcp: (a, to, mode) => exact.divide(1, a, to, mode),
  sqrt: exact.squareRoot,
};

function rounded(spelled) {
  const { words, type, has } = spelled;
  const operation = ROUNDED[words[0]];
  const format = formatOf(type);
  const mode = modeOf(words);
  const form = elementwise(spelled, operation.length - 2, (...values) => {
    const roundIn = (chosen) => operation(...values, format, chosen);
    const results = has('ftz') ? flushedResults(roundIn, mode, format) : [roundIn(mode)];
    return has('sat') ? results.map(saturate) : has('relu') ? results.flatMap(rectify) : results;
  });
  const isBf16 = type.startsWith('bf');
  return { ...form, sm: isBf16 && !has('fma') ? 90 : isBf16 || has('relu') ? 80 : 75 };
}

function extremum(spelled) {
  const { words, type, has } = spelled;
  const form = elementwise(spelled, 2, (a, b) => {
    const numbers = [a, b].filter((x) => !Number.isNaN(x));
    if (has('NaN') && numbers.length < 2) return CANONICAL_NAN;
    if (numbers.length === 0) return NaN;
    if (!has('xorsign')) return Math[words[0]](...numbers);
    const magnitude = Math[words[0]](...numbers.map(Math.abs));
    // A JavaScript NaN has no sign to go by.
    if (numbers.length === 1) return [magnitude, -magnitude];
    return withSign(magnitude, isNegative(a) !== isNegative(b));
  });
  return { ...form, sm: has('xorsign') ? 86 : has('NaN') || type.includes('16') ? 80 : 75 };
}

const signChange = (spelled) => ({
  ...elementwise(spelled, 1, spelled.has('neg') ? (a) => -a : Math.abs),
  sm: spelled.type.startsWith('bf') ? 80 : 75,
});

function copySign({ type }) {
  const format = formatOf(type);
  return {
    sources: [type, type],
    expect: (a, b) => floatTest(type, [withSign(decode(b, format), a >> BigInt(format.bits - 1))]),
  };
}

const ulps = (count) => (result, format) => count * ulpOf(result, format);
const relative = (power) => (result, format) =>
  Math.max(Math.abs(result) * 2 ** power, format.least);

function errorOfWave(_result, _format, angle) {
  const turns = Math.abs(angle) / (2 * Math.PI);
  return turns <= 1 ? 2 ** -20.5 : turns <= 50 ? 2 ** -14.7 : Infinity;
}

/** Each function, with the error that the manual allows in each format. */
const APPROXIMATE = {
  div: [(a, b) => Math.fround(a / b), { f32: ulps(2) }],
  rcp: [(a) => 1 / a, { f32: ulps(1) }],
  sqrt: [Math.sqrt, { f32: relative(-23) }],
  // The manual gives no figure for f64. CUDA's rsqrt() promises 1 ulp, and this reference has 1.
  rsqrt: [(a) => 1 / Math.sqrt(a), { f32: relative(-22.9), f64: ulps(2) }],
  sin: [Math.sin, { f32: errorOfWave }],
  cos: [Math.cos, { f32: errorOfWave }],
  lg2: [Math.log2, { f32: (result) => Math.max(Math.abs(result), 1) * 2 ** -22 }],
  ex2: [(a) => 2 ** a, { f32: ulps(2.5), f16: relative(-9.9), bf16: relative(-7) }],
  tanh: [Math.tanh, { f32: relative(-11), f16: () => 2 ** -10.987, bf16: () => 2 ** -8 }],
};

function approximate(spelled) {
  const { words, type, has } = spelled;
  const [operation, errors] = APPROXIMATE[words[0]];
  const format = formatOf(type);
  const form = elementwise(spelled, operation.length, (...values) => {
    const [a, b] = values;
    if (has('approx') && Math.abs(b) > 2 ** 126) return a * (0 / b);
    const result = operation(...values);
    const isSpecial =
      !Number.isFinite(result) || values.some((x) => x === 0 || !Number.isFinite(x));
    if (isSpecial) return result;
    // The manual gives no error for div.approx by a subnormal.
    if (has('approx') && Math.abs(b) < format.leastNormal) return () => true;
    const error = errors[type.replace('x2', '')](result, format, a);
    const [least, most] = [result - error, result + error];
    const ends = [least, most].map((x) => roundNumber(x, format, 'rn'));
    return (actual) => {
      if (!Number.isFinite(actual)) return ends.includes(actual);
      if (has('ftz') && flush(actual, format) !== actual) return false;
      if (has('ftz') && actual === 0 && ends.some((x) => flush(x, format) === 0)) return true;
      return actual >= least && actual <= most;
    };
  });
  return { ...form, sm: type.startsWith('bf') ? 90 : 75 };
}

/** These work in the upper word, with 20 bits of fraction. The manual gives them no error. */
const coarse = ({ words: [opcode] }) => ({
  sources: ['f64'],
  expect(a) {
    const { f64 } = FORMATS;
    const result = flush(APPROXIMATE[opcode][0](flush(decode((a >> 32n) << 32n, f64), f64)), f64);
    if (Number.isNaN(result)) return 0x7fffffff00000000n;
    const isNear = floatTest('f64', [[result, (x) => Math.abs(x / result - 1) <= 2 ** -19]]);
    return (bits) => BigInt.asUintN(32, bits) === 0n && isNear(bits);
  },
});

/** A subnormal literal is flushed too. */
const flushedLiteral = () => ({
  sources: ['f32'],
  operands: 'r0, s0, 0f80400000',
  expect: (a) => floatTest('f32', [numbersOf(a, 'f32', true)[0] * -0]),
});

/** As in `expf`, every lane adds a small product to a large constant. Vector code has a way for that. */
const smallProduct = ({ spelling, words }) => ({
  sources: ['f32'],
  code: `cvt.sat.f32.f32 r0, s0; ${spelling} r0, r0, 252.0, 12582913.0`,
  expect(a) {
    const fraction = saturate(decode(a, FORMATS.f32));
    return floatTest('f32', [
      exact.multiplyAdd(fraction, 252, 12582913, FORMATS.f32, modeOf(words)),
    ]);
  },
});

/** The translator drops a flush whose operand cannot be subnormal. Each of these lets one through. */
const SUBNORMAL_ROUTES = [
  ['neg.f32 r0, s0', (a) => -a],
  ['max.f32 r0, s0, 0f00000000', (a) => (Number.isNaN(a) ? 0 : Math.max(a, 0))],
  ['cvt.sat.f32.f32 r0, s0', saturate],
  ['mov.f32 r0, 0f80000001', () => -FORMATS.f32.least],
  ['add.ftz.f32 r0, s0, s0; mov.f32 r0, s0', (a) => a],
  ['.reg .pred p; setp.lt.f32 p, s0, 1.0; selp.f32 r0, s0, 1.0, p', (a) => (a < 1 ? a : 1)],
  [
    '.reg .pred p; setp.lt.f32 p, s0, 1.0; mov.f32 r0, 1.0; @p mov.f32 r0, s0',
    (a) => (a < 1 ? a : 1),
  ],
  ['.reg .f64 w; cvt.f64.f32 w, s0; cvt.rn.f32.f64 r0, w', (a) => a],
  ['cvt.ftz.f32.f32 r0, s0; mul.f32 r0, r0, 0.5', (a) => Math.fround(flush(a, FORMATS.f32) / 2)],
];

const flushedAfter = ([route, value]) =>
  forms('cvt.ftz.f32.f32', ({ spelling, type }) => ({
    sources: [type],
    code: `${route}; ${spelling} r0, r0`,
    expect: (a) => floatTest(type, [flush(value(decode(a, FORMATS.f32)), FORMATS.f32)]),
  }));

/** A C++ compiler has its own ideas of a comparison with a constant. */
const againstOne = (operands) => (spelled) => ({
  ...elementwise(spelled, 1, (a) => (Number.isNaN(a) ? 1 : Math[spelled.words[0]](a, 1))),
  operands,
});

export const FLOAT_FORMS = [
  forms(`{add,sub,mul,fma,div,rcp,sqrt}.${MODES}.{f32,ftz.f32,f64}`, rounded),
  forms('{add,sub,mul}.{f32,sat.f32,rm.ftz.sat.f32,f64}', rounded),
  forms('{mad.rn.f32,mad.rp.f64,fma.rn.sat.f32,mad.rz.ftz.sat.f32,rcp.rn.ftz.f64}', rounded),
  forms('fma.{rz,rm,rp}.f32', smallProduct),
  ...SUBNORMAL_ROUTES.map(flushedAfter),
  forms('mul.ftz.f32', flushedLiteral),
  forms('{min,max}{,.ftz}{,.NaN}{,.xorsign.abs}.f32', extremum),
  forms('{min,max}.f64', extremum),
  forms('{min,max}.{f32,f64}', againstOne('r0, s0, 1.0')),
  forms('{min,max}.f32', againstOne('r0, 1.0, s0')),
  forms('{neg,abs}.{f32,ftz.f32,f64}', signChange),
  forms('copysign.{f32,f64}', copySign),
  forms('{div.full,div.approx,rcp.approx,sqrt.approx,rsqrt.approx}{,.ftz}.f32', approximate),
  forms('{sin,cos,lg2,ex2}.approx{,.ftz}.f32', approximate),
  forms('{tanh.approx.f32,rsqrt.approx.f64}', approximate),
  forms('{rcp,rsqrt}.approx.ftz.f64', coarse),
].flat();

export const HALF_FORMS = [
  forms('{add,sub,mul.rn,fma.rn}.{f16,ftz.f16,sat.f16,f16x2,ftz.sat.f16x2,bf16,bf16x2}', rounded),
  forms('fma.rn.{relu.f16,ftz.relu.f16x2,relu.bf16,relu.bf16x2}', rounded),
  forms('{min,max}.{f16,ftz.NaN.f16,NaN.f16x2,ftz.xorsign.abs.f16x2}', extremum),
  forms('{min,max}.{bf16,NaN.xorsign.abs.bf16,bf16x2}', extremum),
  forms('{neg,abs}.{f16,ftz.f16,f16x2,ftz.f16x2,bf16,bf16x2}', signChange),
  forms('ex2.approx.{f16,f16x2,ftz.bf16,ftz.bf16x2}', approximate),
  forms('tanh.approx.{f16,f16x2,bf16,bf16x2}', approximate),
].flat();
