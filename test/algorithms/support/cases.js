// The cases of the properties. Each costs a compile for each device and version of the kernels, so
// a usual run takes a few, and OFFLOAD_TEST_ALGORITHMS=all takes every function with every type.
import { isFloat, seeded, TYPES } from './arrays.js';
import { PROPERTIES } from './properties.js';

export const wantsAll = process.env.OFFLOAD_TEST_ALGORITHMS === 'all';

const around = (...boundaries) => boundaries.flatMap((n) => [n - 1, n, n + 1]);

/** By the version of the kernels. The last of each has three pieces, or many tiles in a piece. */
export const LENGTHS = {
  // A counter's elements, the lanes, a stretch of topK, and a piece.
  cpu: [0, 1, 2, ...around(4, 8, 16, 32, 128, 512, 32768), 70_001],
  // A thread's items, a warp, a warp's items, a block, each tile, and a piece.
  gpu: [0, 1, 2, ...around(4, 8, 16, 32, 64, 256, 512, 1024, 2048, 4096, 8192), 70_001],
};

const OPERATORS = ['product', 'min', 'max', 'last'];

function everyCase() {
  const cases = TYPES.flatMap((Type, at) => {
    const other = (step) => TYPES[(at + step) % TYPES.length];
    const operator = (step) => OPERATORS[(at + step) % OPERATORS.length];
    // These three have rules of their own for each operator.
    const isSpecial = [Float32Array, Int8Array, Uint8ClampedArray].includes(Type);
    return [
      ['map', Type, other(3)],
      ...['sum', ...(isSpecial ? OPERATORS : [operator(0)])].map((name) => ['reduce', Type, name]),
      ...['sum', isSpecial ? 'product' : operator(1)].map((name) => ['scan', Type, name]),
      ['sort', Type, at % 3 === 0 ? undefined : other(5)],
      ['select', Type, at % 2 === 0 ? undefined : other(2)],
      ['reduceByKey', Type, other(4), at % 2 === 0 ? 'sum' : operator(at >> 1)],
      ['topK', Type],
      ['random', Type, 'uniform'],
      ...(isFloat(Type) ? [['random', Type, 'normal']] : []),
    ];
  });
  const inOrder = [
    ['reduce', Uint32Array, 'affine'],
    ['scan', Uint32Array, 'affine'],
    ['reduceByKey', Uint32Array, Int8Array, 'affine'],
  ];
  return [...cases, ...inOrder];
}

/** The usual cases, by the kernels that they take and where those run. */
const USUAL = {
  cpu: [
    ['map', Int32Array, Float32Array],
    ['reduce', Int8Array, 'sum'],
    ['reduce', Float32Array, 'min'],
    ['scan', Uint32Array, 'affine'],
    ['sort', Float32Array, Uint32Array],
    ['select', Float64Array],
    ['reduceByKey', Uint8ClampedArray, Float32Array, 'sum'],
    ['topK', Float32Array],
    ['random', Float32Array, 'uniform'],
  ],
  gpu: [
    ['map', Uint8ClampedArray, Float32Array],
    ['reduce', Uint32Array, 'affine'],
    ['scan', Float32Array, 'sum'],
    ['sort', Int16Array, Float64Array],
    ['select', BigInt64Array, Float32Array],
    ['reduceByKey', BigUint64Array, Int32Array, 'max'],
    ['topK', Int32Array],
    ['random', Float64Array, 'normal'],
  ],
};

function described([name, ...settings]) {
  const words = settings.flatMap((setting) => setting?.name ?? setting ?? []);
  return { title: `${name} of ${words.join(', ')}`, name, settings };
}

export function casesFor(version) {
  const usual = USUAL[version].map((each) => ({ ...described(each), isUsual: true }));
  const cases = [...(wantsAll ? everyCase().map(described) : []), ...usual];
  return [...new Map(cases.map((each) => [each.title, each])).values()];
}

const SEED = Number(process.env.OFFLOAD_TEST_SEED ?? 1);

export async function runCase(device, { title, name, settings }, lengths) {
  const ofCase = [...title].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, SEED);
  for (const n of lengths) {
    try {
      await PROPERTIES[name]({ device, n, below: seeded(ofCase + n) }, ...settings);
    } catch (error) {
      throw new Error(`${title}, length ${n}, seed ${SEED}: ${error.message}`, { cause: error });
    }
  }
}
