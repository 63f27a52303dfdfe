import { invalidArgument } from '../base/errors.js';
import { checkOptions, isOptionsObject } from '../base/options.js';
import { Call, overwritten } from './call.js';
import { isData, type Operand } from './operand.js';
import { reductionFor } from './operators.js';
import type { Data, On, Operator } from './types.js';

function columnsOf(call: Call, name: string, pair: unknown): [keys: Operand, values: Operand] {
  const what = `reduceByKey's ${name}`;
  if (!isOptionsObject(pair) || isData(pair)) throw invalidArgument(what, '{ keys, values }', pair);
  const { keys, values } = checkOptions(what, pair, ['keys', 'values']);
  return [call.operand(`${name}.keys`, keys), call.operand(`${name}.values`, values)];
}

/**
 * Writes one key and one total for each run of equal keys, and gives the number of runs. Sort by
 * key first to get one for each group. Keys are equal as in a `Map`. If the runs do not fit in
 * `out`, it rejects and writes none.
 */
export async function reduceByKey(
  on: On,
  out: { keys: Data; values: Data },
  input: { keys: Data; values: Data },
  operator?: Operator,
): Promise<number> {
  const call = new Call('reduceByKey', on);
  const [outKeys, outValues] = columnsOf(call, 'out', out);
  const [keys, values] = columnsOf(call, 'input', input);
  values.requireLengthOf(keys);
  outKeys.requireTypeOf(keys);
  outValues.requireTypeOf(values);
  for (const other of [keys, values, outValues]) outKeys.requireApartFrom(other);
  for (const other of [keys, values]) outValues.requireApartFrom(other);
  const reduction = reductionFor('reduceByKey', values.element, operator, { isStored: true });
  const { identity, expression } = reduction;
  const declarations = [`using Key = ${keys.element.name};`, ...reduction.declarations];
  const shorter = outValues.length < outKeys.length ? outValues : outKeys;
  const runs = new BigInt64Array(1);
  await call.run({ file: 'reduce-by-key.cu', declarations, expression }, (steps) => {
    const pieces = call.pieces(keys.length);
    const ofPieces = [BigInt64Array, reduction.totals].map((type) =>
      steps.scratch(type, pieces.count),
    );
    const outputs = [outKeys.stored, outValues.stored, overwritten(runs)];
    const inputs = steps.hold('read', keys.stored, values.stored);
    steps.launchOver('countRuns', pieces, identity, ...inputs, ...ofPieces);
    const arrays = [...ofPieces, ...inputs, ...outputs];
    steps.launchOver('reduceRuns', pieces, identity, shorter.length, ...arrays);
  });
  const count = Number(runs[0]);
  shorter.requireRoomFor(count);
  return count;
}
