import { checkOptions, optionalBoolean } from '../base/options.js';
import { Call, overwritten } from './call.js';
import { reductionFor } from './operators.js';
import type { Data, On, Operator } from './types.js';

/**
 * Sets each element of `out` to the total of `input` up to and including that place, or with
 * `exclusive`, before it. The default operator is 'sum'. The two arrays have one type and length,
 * and `out` may be `input`.
 */
export async function scan(
  on: On,
  out: Data,
  input: Data,
  options?: { operator?: Operator; exclusive?: boolean },
): Promise<void> {
  const call = new Call('scan', on);
  const [target, source] = [call.operand('out', out), call.operand('input', input)];
  const given = checkOptions("scan's options", options, ['operator', 'exclusive']);
  const isExclusive = optionalBoolean('exclusive', given.exclusive) ?? false;
  target.requireTypeOf(source);
  target.requireLengthOf(source);
  const isInPlace = target.isSameAs(source);
  const reduction = reductionFor('scan', source.element, given.operator, { isStored: true });
  const { identity } = reduction;
  await call.run({ file: 'scan.cu', ...reduction }, (steps) => {
    const pieces = call.pieces(source.length);
    const totals = steps.scratch(reduction.totals, pieces.count);
    const written = overwritten(target.stored);
    const [read] = steps.hold(isInPlace ? 'written' : 'read', source.stored);
    if (pieces.count > 1) steps.launchOver('reducePieces', pieces, identity, read, totals);
    steps.launchOver('scanPieces', pieces, identity, isExclusive, totals, read, written);
  });
}
