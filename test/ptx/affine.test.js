// What the translator believes of a value must hold in every lane, whatever the value's base is.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { affine, evaluate, isUniform, meet } from '../../dist/ptx/affine.js';
import * as primitives from '../../dist/ptx/instructions/primitives.js';

const LANES = Array.from({ length: 8 }, (_, lane) => BigInt(lane));

const read = (type, bits) =>
  (type[0] === 's' ? BigInt.asIntN : BigInt.asUintN)(Number(type.slice(1)), bits);
const clamp = (amount) => (amount > 64n ? 64n : amount);

const MEANINGS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  not: (a) => ~a,
  shl: (a, b) => a << clamp(b),
  shr: (a, b) => a >> clamp(b),
  extend: (a) => a,
  truncate: (a) => a,
  lt: (a, b) => BigInt(a < b),
  le: (a, b) => BigInt(a <= b),
  gt: (a, b) => BigInt(a > b),
  ge: (a, b) => BigInt(a >= b),
  eq: (a, b) => BigInt(a === b),
};

const TYPES = ['u32', 's32', 'u64', 's64', 's16'];
const OPERATIONS = [
  ...['add', 'sub', 'mul', 'and', 'or', 'xor', 'not', 'shl'].flatMap((name) =>
    [32, 64].map(primitives[name]),
  ),
  ...TYPES.map(primitives.shr),
  ...['u32', 's32', 's16'].map((type) => primitives.extend(type, 64)),
  primitives.truncate,
  ...['lt', 'le', 'gt', 'ge', 'eq'].flatMap((name) =>
    TYPES.map((type) => primitives.compare(name, type)),
  ),
];

const widthOf = (type) => (type.endsWith('64') ? 64 : 32);
const nearEdges = fc
  .tuple(fc.constantFrom(0n, 32n, 2n ** 31n, 2n ** 32n, 2n ** 63n), fc.bigInt(-9n, 9n))
  .map(([edge, step]) => edge + step);

/** Each has what the translator knows, the base, and each lane's real value. */
function seedsOf(numbers) {
  return [32, 64].flatMap((width) =>
    numbers.flatMap((number) => {
      const base = BigInt.asUintN(width, number);
      const seed = (start, offsets, bits) => ({
        width,
        base: start,
        known: affine(width, offsets, bits, start),
        lanes: LANES.map((lane) => BigInt.asUintN(width, start + (offsets[lane] ?? 0n))),
      });
      return [
        seed(base, [], width),
        seed(base, [], 0),
        seed(base, [], 3),
        seed(base & ~7n, LANES, 3),
        seed(base, LANES, 0),
      ];
    }),
  );
}

function apply(operation, operands) {
  const isTest = operation.result === 'pred';
  const width = isTest ? operands[0].width : widthOf(operation.result);
  const run = (values) =>
    BigInt.asUintN(
      width,
      MEANINGS[operation.primitive](
        ...values.map((bits, at) => read(operation.operands[at], bits)),
      ),
    );
  const known = evaluate(
    operation,
    operands.map((each) => each.known),
    width,
  );
  const lanes = LANES.map((lane) => run(operands.map((each) => each.lanes[lane])));
  let base = run(operands.map((each) => each.base));
  if (operation.primitive === 'extend' && known.wrap) {
    const least = known.offsets.reduce((a, b) => (a < b ? a : b));
    base = BigInt.asUintN(64, run([operands[0].base + least]) - least);
  }
  return { width, known, lanes, base, isTest };
}

function holdsFor({ width, base, lanes }, known) {
  if (known === 'varying') return true;
  const isRight = (value, lane) =>
    [0n, known.wrap].includes(BigInt.asIntN(width, value - base - (known.offsets[lane] ?? 0n)));
  return lanes.every(isRight) && BigInt.asUintN(known.knownBits, base) === known.residue;
}

test('chains of operations give what the rules say, and so do registers that merge them', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...OPERATIONS), fc.nat(), fc.nat()), {
    minLength: 200,
    maxLength: 200,
  });
  const seen = { affine: 0, wrapped: 0, uniformTests: 0 };
  const property = fc.property(
    fc.array(nearEdges, { minLength: 3, maxLength: 3 }),
    steps,
    (numbers, chain) => {
      const pool = seedsOf(numbers);
      for (const [operation, ...picks] of chain) {
        const operands = operation.operands.map((type, at) => {
          const fitting = pool.filter(({ width }) => width === widthOf(type));
          return fitting[picks[at] % fitting.length];
        });
        const result = apply(operation, operands);
        const { known, isTest, width } = result;
        if (!holdsFor(result, known)) return false;
        if (known === 'varying') continue;
        const merged =
          operands[0].width === width && !isTest ? meet(known, operands[0].known) : 'varying';
        if (!holdsFor(result, merged) || !holdsFor(operands[0], merged)) return false;
        if (isTest) seen.uniformTests += Number(!operands.every((each) => isUniform(each.known)));
        else pool.push(result);
        seen.affine += Number(!isUniform(known));
        seen.wrapped += Number(known.wrap !== 0n);
      }
      return true;
    },
  );
  fc.assert(property, { seed: 17, numRuns: 400, endOnFailure: true });
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(100);
});
