import { invalidArgument } from '../base/errors.js';
import { Call, overwritten } from './call.js';
import { isData } from './operand.js';
import { Expression } from './program.js';
import type { Data, On } from './types.js';

/**
 * Copies to the start of `out`, in order, the elements for which a C++ expression in `x` and the
 * index `i` is true, or whose flag is not zero. Gives their count. If they do not fit, it rejects
 * and writes none.
 */
export async function select(
  on: On,
  out: Data,
  input: Data,
  where: string | Data,
): Promise<number> {
  const call = new Call('select', on);
  const [target, source] = [call.operand('out', out), call.operand('input', input)];
  if (typeof where !== 'string' && !isData(where)) {
    throw invalidArgument("select's where", 'a C++ expression in x, or an array of flags', where);
  }
  const expression = isData(where) ? undefined : new Expression("select's expression", where);
  const tested = expression ? source : call.operand('flags', where);
  target.requireTypeOf(source);
  tested.requireLengthOf(source);
  for (const other of [source, tested]) target.requireApartFrom(other);
  const declarations = [
    `using Element = ${source.element.name};`,
    `using Tested = ${tested.element.name};`,
    '__device__ inline bool keeps(const Index i, const Tested::Value x) {',
    `return ${expression?.code ?? 'x'} != 0; }`,
  ];
  const kept = new BigInt64Array(1);
  await call.run({ file: 'select.cu', declarations, expression }, (steps) => {
    const pieces = call.pieces(source.length);
    const counts = steps.scratch(BigInt64Array, pieces.count);
    const outputs = [target.bits, overwritten(kept)];
    const inputs = steps.hold('read', tested.stored, source.bits);
    steps.launchOver('countKept', pieces, inputs[0], counts);
    steps.launchOver('copyKept', pieces, target.length, counts, ...inputs, ...outputs);
  });
  const count = Number(kept[0]);
  target.requireRoomFor(count);
  return count;
}
