import { invalidArgument } from '../base/errors.js';
import { checkOptions, optionalBoolean, wholeNumber } from '../base/options.js';
import type { DeviceArray, View } from '../types.js';
import { Call, overwritten } from './call.js';
import { flipMask } from './elements.js';
import { type Operand, refusal } from './operand.js';
import type { Data, On } from './types.js';

/** What a block's shared memory has room for, in kernels/gpu/top-k.cu. */
const LONGEST_LIST_ON_GPU = 1024;

function rowLengthOf({ length }: Operand, rows: number): number {
  if (length % rows !== 0) {
    throw refusal(`topK's input has ${length} elements, which do not make ${rows} equal rows.`);
  }
  if (length / rows <= 2 ** 32) return length / rows;
  throw refusal(
    'The indices of topK have 32 bits, so a row has at most 2 ** 32 elements. Give rows.',
  );
}

/**
 * How many elements each list stands for: at first, and after each merge. Fewer lists are less to
 * merge, so there are only enough to keep the device busy.
 */
function spansFor({ tuning, device }: Call, rows: number, rowLength: number, k: number): number[] {
  const isGpu = tuning.folder === 'gpu';
  const perRow = Math.ceil(((isGpu ? 4 : 1) * device.properties.multiprocessors) / rows);
  const longest = tuning.grain * Math.ceil(rowLength / (tuning.grain * perRow));
  let span = isGpu && k > LONGEST_LIST_ON_GPU ? LONGEST_LIST_ON_GPU : longest;
  const spans = [span];
  while (span < rowLength) spans.push((span *= 2));
  return spans;
}

/**
 * The `k` largest elements, largest first, with ties by lowest index. The order is that of `sort`,
 * so NaN is the largest. With `rows`, it gives the top `k` of each of that many equal rows, one row
 * after another, indexed within the row.
 */
export async function topK<T extends View>(
  on: On,
  input: Data<T>,
  k: number,
  options?: { rows?: number; smallest?: boolean },
): Promise<{ values: T; indices: Uint32Array }> {
  const call = new Call('topK', on);
  const source = call.operand('input', input);
  const { element } = source;
  const given = checkOptions("topK's options", options, ['rows', 'smallest']);
  const flip = flipMask(element, optionalBoolean('smallest', given.smallest) !== true);
  const rows = given.rows === undefined ? 1 : wholeNumber('rows', given.rows, 1);
  const rowLength = rowLengthOf(source, rows);
  if (wholeNumber("topK's k", k) > rowLength) {
    throw invalidArgument("topK's k", `at most ${rowLength}, the length of a row`, k);
  }
  const values = new ArrayBuffer(rows * k * element.size);
  const result = { values: source.arrayOver(values) as T, indices: new Uint32Array(rows * k) };
  // This comes first, since it refuses an array that has been freed.
  const { bits } = source;
  if (k === 0) return result;

  const spans = spansFor(call, rows, rowLength, k);
  const listCount = (span: number): number => rows * Math.ceil(rowLength / span);
  const places = (span: number): number => listCount(span) * Math.min(k, span);
  const declarations = [`using Element = ${element.name};`];
  await call.run({ file: 'top-k.cu', declarations }, (steps) => {
    const most = Math.max(...spans.map(places));
    const newLists = (): DeviceArray[] =>
      [element.bits, Uint32Array].map((type) => steps.scratch(type, most));
    let [lists, merged] = [newLists(), spans.length > 1 ? newLists() : []];
    const [read] = steps.hold('read', bits);
    const eachList = call.independentPieces(listCount(spans[0]), 1);
    steps.launchOver('makeLists', eachList, rowLength, k, spans[0], flip, read, ...lists);
    for (const span of spans.slice(0, -1)) {
      const eachPlace = call.independentPieces(places(span), call.tuning.block);
      steps.launchOver('mergeLists', eachPlace, rowLength, k, span, ...lists, ...merged);
      [lists, merged] = [merged, lists];
    }
    const outputs = [new element.bits(values), result.indices].map(overwritten);
    const eachResult = call.independentPieces(rows * k, call.tuning.block);
    steps.launchOver('gatherBest', eachResult, rowLength, k, read, lists[1], ...outputs);
  });
  return result;
}
