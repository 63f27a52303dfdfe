import { expect } from 'vitest';
import { range, store, testCases, THREADS } from './support/cases.js';
import { at, matrixOf, MMA, multiply, randomValue, registerBits } from './support/layouts.js';
import { registersOf, sizesOf, slotsOf, valuesIn } from './support/layouts.js';
import { FORMATS, pack, seeded, unpack } from './support/numbers.js';

const random = seeded(4);

/** Each matrix has this much room. */
const ROOM = 2048;
const PADDING_BITS = 128;

const transposed = (matrix) => matrixOf(matrix[0].length, matrix.length, (i, j) => matrix[j][i]);

/** A matrix as it lies in memory, with its stride. A padded line ends in ones. */
function laidOut(matrix, type, layout, isPadded) {
  const { bits, encode } = FORMATS[type];
  const padding = range(isPadded ? PADDING_BITS / bits : 0, () => 1);
  const lines = (layout === 'row' ? matrix : transposed(matrix)).map((line) =>
    [...line, ...padding].map(encode),
  );
  const bytes = lines.flatMap((line) => unpack(pack(line, bits), 8, (line.length * bits) / 8));
  return { bytes: bytes.map(Number), stride: isPadded ? `, ${lines[0].length}` : '' };
}

function fragmentOf(which, type, elements) {
  const count = (elements * FORMATS[type].bits) / 32 / registerBits(type);
  const first = { a: 4, b: 12, c: 20, d: 20 }[which] - (type === 'f64' ? 3 : 0);
  return registersOf(type, first, type === 'f16' && which < 'c' ? 8 : count);
}

const BASES = { '.global': '%memory', '.shared': '%shared', '': '%memory' };

/** Loads A, B and C, multiplies, and stores D. `layouts` and `types` are in that order. */
function gemm(shape, layoutList, typeList, { space = '.global', isPadded = true, more = '' } = {}) {
  const [m, n, k] = sizesOf(shape);
  const [layouts, types] = [layoutList, typeList].map((list) => list.split('.'));
  const sizes = [
    [m, k],
    [k, n],
    [m, n],
    [m, n],
  ];
  const matrices = range(3, (i) => matrixOf(...sizes[i], () => randomValue(types[i], random)));
  matrices.push(multiply(...matrices, typeList + more));
  const [a, b, c, d] = matrices.map((matrix, i) => {
    const { bytes, stride } = laidOut(matrix, types[i], layouts[i], isPadded);
    const which = 'abcd'[i];
    return {
      bytes,
      stride,
      form: `${which}.sync.aligned.${layouts[i]}.${shape}${space}.${types[i]}`,
      address: `[${BASES[space]}+${i * ROOM}]`,
      fragment: `{${fragmentOf(which, types[i], sizes[i][0] * sizes[i][1])}}`,
    };
  });
  const memory = new Uint8Array(4 * ROOM);
  const stale = laidOut(
    matrixOf(m, n, () => 1),
    types[3],
    layouts[3],
    isPadded,
  );
  [a, b, c, stale].forEach(({ bytes }, i) => memory.set(bytes, i * ROOM));

  const listed = (types[0] === 'f16' ? [3, 2] : [3, 0, 1, 2]).map((i) => types[i]).join('.');
  const [before, after] = more.includes('popc') ? [more, ''] : ['', more];
  const mma = `mma${before}.sync.aligned.${layouts[0]}.${layouts[1]}.${shape}.${listed}${after}`;
  const loads = [a, b, c].map((x) => `wmma.load.${x.form} ${x.fragment}, ${x.address}${x.stride};`);
  const valuesOf = (bytes) => {
    const size = registerBits(types[3]) / 8;
    const wordAt = (i) => pack([...bytes.slice(i * size, (i + 1) * size)].map(BigInt), 8);
    return valuesIn(types[3], [range(d.bytes.length / size, wordAt)]);
  };
  return {
    name: `${shape} ${layoutList} ${typeList}${more} in ${space || 'generic'} memory`,
    memory,
    inShared: space === '.shared',
    body: `
      setp.ge.u32 %p0, %t, 32;
      @%p0 bra SKIP;
      ${loads.join('\n')}
      wmma.${mma} ${[d, a, b, c].map(({ fragment }) => fragment)};
      wmma.store.${d.form} ${d.address}, ${d.fragment}${d.stride};
      SKIP:`,
    check: (_, after) => expect(valuesOf(after.subarray(3 * ROOM))).toEqual(valuesOf(d.bytes)),
  };
}

const PACKED = { isPadded: false };

testCases('wmma', { sm: 80 }, [
  gemm('m16n16k16', 'row.col.row.row', 'f16.f16.f32.f32', PACKED),
  gemm('m16n16k16', 'col.row.col.col', 'f16.f16.f16.f16', { space: '.shared' }),
  gemm('m32n8k16', 'row.row.row.col', 'f16.f16.f16.f32', { space: '' }),
  gemm('m8n32k16', 'col.col.col.row', 'f16.f16.f32.f16', PACKED),
  gemm('m32n8k16', 'col.col.col.row', 'bf16.bf16.f32.f32', PACKED),
  gemm('m8n32k16', 'row.row.row.col', 'bf16.bf16.f32.f32'),
  gemm('m16n16k16', 'row.row.row.col', 's8.s8.s32.s32', { more: '.satfinite' }),
  gemm('m32n8k16', 'col.col.col.row', 'u8.u8.s32.s32'),
  gemm('m8n32k16', 'row.col.row.row', 's8.s8.s32.s32', PACKED),
  gemm('m16n16k8', 'row.row.row.row', 'tf32.tf32.f32.f32'),
  gemm('m16n16k8', 'col.col.col.col', 'tf32.tf32.f32.f32', PACKED),
  gemm('m8n8k4', 'row.row.row.col', 'f64.f64.f64.f64'),
  gemm('m8n8k4', 'col.col.col.row', 'f64.f64.f64.f64', PACKED),
  gemm('m8n8k32', 'row.col.row.col', 's4.s4.s32.s32', { more: '.satfinite' }),
  gemm('m8n8k32', 'row.col.col.row', 'u4.u4.s32.s32', PACKED),
  gemm('m8n8k128', 'row.col.row.row', 'b1.b1.s32.s32', { more: '.xor.popc' }),
  gemm('m8n8k128', 'row.col.row.row', 'b1.b1.s32.s32', { more: '.and.popc', ...PACKED }),
]);

const shifted = (layout, count, down, across) => (g, t, i) => {
  const [row, column] = layout(g, t, i % count);
  const step = Math.floor(i / count);
  return [row + step * down, column + step * across];
};
const flipped = (layout) => (g, t, i) => layout(g, t, i).reverse();

/** The manual leaves these open. They are the addresses that ptxas has each lane load for sm_80. */
const SM_80 = [
  ['m16n16k16', 'a', 'f16', shifted(MMA.a[16], 8, 0, 0)],
  ['m16n16k16', 'b', 'bf16', shifted(MMA.b[16], 4, 0, 8)],
  ['m16n16k16', 'c', 'f32', shifted(MMA.c, 4, 0, 8)],
  ['m16n16k16', 'c', 'f16', shifted(MMA.c, 4, 0, 8)],
  ['m32n8k16', 'a', 'f16', shifted(MMA.a[16], 8, 16, 0)],
  ['m32n8k16', 'b', 'f16', shifted(MMA.b[16], 4, 0, 0)],
  ['m32n8k16', 'c', 'f32', shifted(MMA.c, 4, 16, 0)],
  ['m8n32k16', 'a', 'bf16', flipped(MMA.b[16])],
  ['m8n32k16', 'b', 'f16', flipped(shifted(MMA.a[16], 8, 16, 0))],
  ['m8n32k16', 'c', 'f32', flipped(shifted(MMA.c, 4, 16, 0))],
  ['m16n16k8', 'a', 'tf32', MMA.a[32]],
  ['m16n16k8', 'b', 'tf32', shifted(MMA.b[32], 2, 0, 8)],
];

testCases(
  "wmma's fragments",
  { sm: 80 },
  SM_80.map(([shape, which, type, layout]) => {
    const [m, n, k] = sizesOf(shape);
    const [rows, columns] = { a: [m, k], b: [k, n], c: [m, n] }[which];
    const matrix = matrixOf(rows, columns, (row, column) => row * columns + column);
    const registers = fragmentOf(which, type, rows * columns);
    const elements = (registers.length * 32) / FORMATS[type].bits;
    return {
      name: `${which} of ${shape}.${type} lies as on sm_80`,
      outputs: registers.length,
      memory: Uint8Array.from(laidOut(matrix, type, 'row', false).bytes),
      body: `
        wmma.load.${which}.sync.aligned.row.${shape}.global.${type} {${registers}}, [%memory];
        ${store(0, ...registers)}`,
      check: (slots) =>
        expect(slots).toEqual(slotsOf(type, elements, THREADS, (t, i) => at(matrix, layout, t, i))),
    };
  }),
);
