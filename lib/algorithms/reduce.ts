import type { ElementOf, View } from '../types.js';
import { Call, overwritten } from './call.js';
import type { Element } from './elements.js';
import { reductionFor } from './operators.js';
import type { Data, On, Operator } from './types.js';

/** A sum of integers arrives as 64 unsigned bits, whatever their own type. */
function asElement(total: number | bigint, { range, size }: Element): number | bigint {
  if (typeof total === 'number') return total;
  const whole = range?.[0] === 0n ? total : BigInt.asIntN(64, total);
  return size === 8 ? whole : Number(whole);
}

/**
 * Combines all the elements. The default is 'sum'. Sums and products are made in doubles, or in
 * integers of 64 bits, so small integers do not wrap at their own width. An empty array gives the
 * operator's identity.
 */
export async function reduce<T extends View>(
  on: On,
  input: Data<T>,
  operator?: Operator,
): Promise<ElementOf<T>> {
  const call = new Call('reduce', on);
  const source = call.operand('input', input);
  const reduction = reductionFor('reduce', source.element, operator, { isStored: false });
  const { totals: Totals, identity } = reduction;
  const result = new Totals(new ArrayBuffer(Totals.BYTES_PER_ELEMENT));
  await call.run({ file: 'reduce.cu', ...reduction }, (steps) => {
    const pieces = call.pieces(source.length);
    if (pieces.count === 1) {
      steps.launchOver('reducePieces', pieces, identity, source.stored, overwritten(result));
      return;
    }
    const totals = steps.scratch(Totals, pieces.count);
    steps.launchOver('reducePieces', pieces, identity, source.stored, totals);
    steps.launch('reduceTotals', 1, pieces.count, identity, totals, overwritten(result));
  });
  return asElement((result as Float64Array | BigUint64Array)[0], source.element) as ElementOf<T>;
}
