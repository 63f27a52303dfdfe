// NVIDIA's compiler inlines its math library, so these run its polynomials and argument reductions.
import { expect, it } from 'vitest';
import { describeLibrary, range, sum } from './support.js';

const COUNT = 96;

const between = (low, high) => range(COUNT, (i) => low + ((high - low) * (i + 0.37)) / COUNT);
const powers = (low, high) => between(low, high).map((exponent) => 10 ** exponent);
const SPECIAL = [0, -0, 1, -1, Infinity, -Infinity, NaN];
const ANGLES = [...between(-10, 10), ...powers(1, 38), ...powers(38, 308), ...SPECIAL];
const POSITIVE = [...powers(-44, 38), ...powers(-320, 308), ...between(0.5, 2), ...SPECIAL];
const EXPONENTS = [...between(-110, 95), ...between(-750, 715), ...powers(-20, 0), ...SPECIAL];

/** All the terms of this series have one sign, so it keeps its precision. */
function erf(x) {
  let term = x;
  const terms = range(120, (n) => (n === 0 ? term : (term *= (2 * x * x) / (2 * n + 1))));
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum(terms.reverse());
}

const factorial = (n) => Number(range(n, (i) => BigInt(i + 1)).reduce((a, b) => a * b, 1n));

/** An expression, its reference, its arguments, and the ulps by which the two may differ. */
const FUNCTIONS = [
  ['sin(x)', Math.sin, ANGLES, 3],
  ['cos(x)', Math.cos, ANGLES, 3],
  ['tan(x)', Math.tan, ANGLES, 5],
  ['asin(x)', Math.asin, [...between(-1.1, 1.1), ...SPECIAL], 3],
  ['atan2(x, T(-3))', (x) => Math.atan2(x, -3), ANGLES, 4],
  ['exp(x)', Math.exp, EXPONENTS, 3],
  ['expm1(x)', Math.expm1, EXPONENTS, 2],
  ['tanh(x)', Math.tanh, EXPONENTS, 3],
  ['log(x)', Math.log, POSITIVE, 2],
  ['log1p(x)', Math.log1p, POSITIVE, 2],
  ['pow(x, T(1.375))', (x) => x ** 1.375, POSITIVE, 5],
  ['pow(T(-1.5), x)', (x) => (-1.5) ** x, [...range(COUNT, (i) => i - 48), 0.5, ...SPECIAL], 5],
  ['cbrt(x)', Math.cbrt, POSITIVE, 2],
  ['hypot(x, T(3))', (x) => Math.hypot(x, 3), POSITIVE, 4],
  ['sqrt(x)', Math.sqrt, POSITIVE, 0],
  ['fmod(x, T(7.25))', (x) => x % 7.25, ANGLES, 0],
  ['erf(x)', erf, between(-3, 3), 12],
  ['tgamma(x)', (x) => factorial(x - 1), range(30, (i) => i + 1), 10],
];

const TYPES = [
  { type: 'float', View: Float32Array, digits: 24, least: 2 ** -149 },
  { type: 'double', View: Float64Array, digits: 53, least: 2 ** -1074 },
];

const SOURCE = TYPES.flatMap(({ type }) =>
  FUNCTIONS.map(
    ([expression], index) => `
      __global__ void ${type}${index}_(${type}* values) {
        using T = ${type};
        T x = values[threadIdx.x];
        values[threadIdx.x] = ${expression};
      }`,
  ),
).join('');

describeLibrary('the math library', SOURCE, (launch) => {
  for (const { type, View, digits, least } of TYPES) {
    const ulpOf = (x) => Math.max(2 ** (Math.floor(Math.log2(Math.abs(x))) + 1 - digits), least);

    FUNCTIONS.forEach(([expression, reference, domain, ulps], index) => {
      it(`gives ${expression} in ${type}`, async () => {
        const [inputs, results] = [View.from(domain), View.from(domain)];
        await launch(`${type}${index}_`, { block: domain.length }, results);
        const cases = Array.from(inputs.map(reference), (expected, at) => ({
          input: inputs[at],
          expected,
          actual: results[at],
        }));
        const isRight = ({ expected, actual }) =>
          Object.is(actual, expected) ||
          (Number.isFinite(expected) &&
            actual !== expected &&
            Math.abs(actual - expected) <= ulps * ulpOf(expected));
        expect(cases.filter((each) => !isRight(each))).toEqual([]);
      });
    });
  }
});
