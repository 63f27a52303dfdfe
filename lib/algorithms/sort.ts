import { checkOptions, optionalBoolean } from '../base/options.js';
import type { Argument } from '../types.js';
import { Call } from './call.js';
import { flipMask } from './elements.js';
import type { Data, On } from './types.js';

/** Values are only moved, so those of one size share their kernels. */
const PAYLOADS: Record<number, string> = { 1: 'Uint8', 2: 'Uint16', 4: 'Uint32', 8: 'BigUint64' };

/**
 * Sorts in place, in the order of `TypedArray.prototype.sort`: -0 before 0, and NaN last.
 * `descending` reverses that. Equal keys keep their order either way, and `values` move with their
 * keys.
 */
export async function sort(
  on: On,
  keys: Data,
  options?: { values?: Data; descending?: boolean },
): Promise<void> {
  const call = new Call('sort', on);
  const sorted = call.operand('keys', keys);
  const given = checkOptions("sort's options", options, ['values', 'descending']);
  const { element, length } = sorted;
  const flip = flipMask(element, optionalBoolean('descending', given.descending) ?? false);
  const moved = given.values === undefined ? undefined : call.operand('values', given.values);
  moved?.requireLengthOf(sorted);
  moved?.requireApartFrom(sorted);
  const arrays = moved ? [sorted, moved] : [sorted];
  const declarations = [
    `using Key = ${element.name};`,
    `using Payload = ${PAYLOADS[moved?.element.size ?? 1]}::Bits;`,
  ];
  // These are as in kernels/digits.cu.
  const digitsInBlock = 8;
  const digitBits = element.size === 1 ? 4 : 8;
  const radix = 2 ** digitBits;
  await call.run({ file: 'sort.cu', declarations }, (steps) => {
    const pieces = call.pieces(length);
    const counts = steps.scratch(BigInt64Array, radix * pieces.count);
    const totals = steps.scratch(BigInt64Array, radix);
    const spares = arrays.map((each) => steps.scratch(each.element.bits, length, { zero: false }));
    const own = steps.hold('written', ...arrays.map(({ bits }) => bits));
    const pair = (list: Argument[]): Argument[] => [list[0], list.at(1) ?? null];
    let [source, target] = [pair(own), pair(spares)];
    for (let shift = 0; shift < 8 * element.size; shift += digitBits) {
      steps.launchOver('countDigits', pieces, shift, flip, source[0], counts);
      steps.launch('scanCounts', radix / digitsInBlock, pieces.count, counts, totals);
      steps.launchOver('scatterKeys', pieces, shift, flip, counts, totals, ...source, ...target);
      [source, target] = [target, source];
    }
  });
}
