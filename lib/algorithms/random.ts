import { invalidArgument } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import { Call, overwritten } from './call.js';
import { refusal } from './operand.js';
import type { Data, On } from './types.js';

function checkSeed(seed: unknown): bigint {
  const whole = Number.isSafeInteger(seed) ? BigInt(seed as number) : seed;
  if (typeof whole === 'bigint' && BigInt.asUintN(64, whole) === whole) return whole;
  const expected = 'a whole number from 0 to 2 ** 64 - 1, as a bigint past 2 ** 53';
  throw invalidArgument("random's seed", expected, seed);
}

/**
 * Fills `out` from Philox4x32-10, keyed by `seed`: counter c gives words 4c to 4c + 3. Uniform
 * values, in [0, 1) or over an integer's range, are the same on every device. Normal ones, which
 * are only for floats, may differ in their last bits. It is not for secrets.
 */
export async function random(
  on: On,
  out: Data,
  options: { seed: number | bigint; distribution?: 'uniform' | 'normal' },
): Promise<void> {
  const call = new Call('random', on);
  const target = call.operand('out', out);
  const given = checkOptions("random's options", options, ['seed', 'distribution']);
  const seed = checkSeed(given.seed);
  const { distribution = 'uniform' } = given;
  if (distribution !== 'uniform' && distribution !== 'normal') {
    throw invalidArgument('distribution', "'uniform' or 'normal'", distribution);
  }
  if (distribution === 'normal' && target.element.range) {
    throw refusal("Normal values are not whole, so random's out must be an array of floats.");
  }
  const declarations = [
    `using Element = ${target.element.name};`,
    `constexpr bool kIsNormal = ${String(distribution === 'normal')};`,
  ];
  await call.run({ file: 'random.cu', declarations }, (steps) => {
    const pieces = call.independentPieces(target.length);
    steps.launchOver('drawPieces', pieces, seed, overwritten(target.stored));
  });
}
