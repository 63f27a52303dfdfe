// mma, and the instructions that move its fragments.
import { expect } from 'vitest';
import { eachThread, load, range, store, testCases, THREADS } from './support/cases.js';
import { at, FOUR_PRODUCTS, matrixOf, MMA, multiply, randomValue } from './support/layouts.js';
import { registersOf, sizesOf, slotsOf, valuesIn } from './support/layouts.js';
import { FORMATS, pack, seeded } from './support/numbers.js';

const random = seeded(3);

/**
 * `form` is such as 'm16n8k8.row.col.f32.f16.f16.f32'. `adjust` may change the first warp's matrices,
 * and may return its D.
 */
function product(form, name = '', adjust = () => {}) {
  const [shape, aLayout, bLayout] = form.split('.');
  const [d, a, b, c] = form.split('.').filter((word) => word in FORMATS);
  const [m, n, k] = sizesOf(shape);
  const isFour = shape === 'm8n8k4' && a === 'f16';
  const { bits } = FORMATS[a];
  const layouts = isFour
    ? [FOUR_PRODUCTS.a[aLayout], FOUR_PRODUCTS.b[bLayout], FOUR_PRODUCTS.c[c], FOUR_PRODUCTS.c[d]]
    : [MMA.a[bits], MMA.b[bits], MMA.c, MMA.c];

  const problems = range(isFour ? THREADS / 8 : THREADS / 32, (index) => {
    const make = (type, rows, columns) => matrixOf(rows, columns, () => randomValue(type, random));
    const matrices = [make(a, m, k), make(b, k, n), make(c, m, n)];
    return [...matrices, (index === 0 && adjust(...matrices)) || multiply(...matrices, form)];
  });
  const problemOf = (t) => problems[isFour ? 4 * (t >> 5) + ((t >> 2) % 4) : t >> 5];
  const types = [a, b, c, d];
  const slots = [m * k, k * n, m * n, m * n].map((size, which) =>
    slotsOf(types[which], size / (isFour ? 8 : 32), THREADS, (t, i) =>
      at(problemOf(t)[which], layouts[which], t, i),
    ),
  );
  // D overwrites C, as it usually does.
  const [inA, inB, inC, inD] = [0, 8, 12, 12].map((first, which) =>
    registersOf(types[which], first, slots[which].length),
  );
  const inputs = slots.slice(0, 3).flat();
  return {
    name: `mma.${form} ${name}`,
    inputs,
    outputs: inD.length,
    body: `
      ${load(0, ...inA, ...inB, ...inC)}
      mma.sync.aligned.${form} {${inD}}, {${inA}}, {${inB}}, {${inC}};
      ${store(inputs.length, ...inD)}`,
    check: (results) => expect(valuesIn(d, results)).toEqual(valuesIn(d, slots[3])),
  };
}

const products = (shapes, types) =>
  shapes.split(' ').map((shape) => product(`${shape}.row.col.${types}`));

const clear = (...matrices) => matrices.flat().forEach((row) => row.fill(0));

/** Puts values that are not finite, and the largest one, in rows and columns of their own. */
const withExtremes = (largest, infinity) => (a, b) => {
  a[0].fill(0);
  [a[0][1], a[1][2], a[2][3], b[0][5]] = [largest, infinity, NaN, -infinity];
};

/** Each element of D is ±1 and a little more or less. `moves` says which leave ±1. */
const rounding = (modifier, moves) =>
  product(`m8n8k4.row.col${modifier}.f64.f64.f64.f64`, 'rounds in that way', (a, b, c) => {
    clear(a, b);
    a.forEach((row, i) => (row[1] = i % 2 ? -(2 ** -30) : 2 ** -30));
    b[1].fill(2 ** -30);
    c.forEach((row, i) => row.fill(i & 2 ? -1 : 1));
    return c.map((row, i) =>
      row.map((one) => {
        const way = Math.sign(a[i][1]);
        return moves(way, one) ? one + way * 2 ** (way === one ? -52 : -53) : one;
      }),
    );
  });

testCases('mma', { sm: 80 }, [
  ...products('m16n8k8 m16n8k16', 'f32.f16.f16.f32'),
  ...products('m16n8k8 m16n8k16', 'f16.f16.f16.f16'),
  ...products('m16n8k8 m16n8k16', 'f32.bf16.bf16.f32'),
  ...products('m16n8k4 m16n8k8', 'f32.tf32.tf32.f32'),
  ...products('m8n8k4', 'f64.f64.f64.f64'),
  ...products('m8n8k16 m16n8k32', 's32.s8.u8.s32'),
  ...products('m16n8k16', 'satfinite.s32.u8.s8.s32'),
  ...products('m8n8k32 m16n8k64', 'satfinite.s32.s4.u4.s32'),
  ...products('m16n8k32', 's32.u4.s4.s32'),
  ...products('m8n8k128 m16n8k256', 's32.b1.b1.s32.xor.popc'),
  ...products('m16n8k128', 's32.b1.b1.s32.and.popc'),
  product('m8n8k4.row.col.f32.f16.f16.f32'),
  product('m8n8k4.col.row.f16.f16.f16.f16'),
  product('m8n8k4.row.row.f32.f16.f16.f16'),
  product('m8n8k4.col.col.f32.f16.f16.f32'),
  product('m16n8k8.row.col.f32.f16.f16.f32', 'at the extremes', withExtremes(65504, Infinity)),
  product('m16n8k8.row.col.f16.f16.f16.f16', 'overflows', (a, b, c) => {
    withExtremes(65504, Infinity)(a, b);
    c[0].fill(0);
    b[1] = [0, 0.5, 1, 2, -2, -1, -0.5, 0];
  }),
  product('m16n8k4.row.col.f32.tf32.tf32.f32', 'ignores the last 13 bits', (a, b, c) => {
    a.forEach((row) => row.fill(1 + 2 ** -10));
    const d = multiply(a, b, c, '');
    a.forEach((row) => row.fill(1 + 2 ** -9 - 2 ** -23));
    return d;
  }),
  product('m8n8k4.row.col.f64.f64.f64.f64', 'is fused', (a, b, c) => {
    clear(a, b, c);
    [a[3][2], b[2][5], c[3][5]] = [1 + 2 ** -30, 1 - 2 ** -30, -1];
    return multiply(a, b, c, '').with(
      3,
      range(8, (i) => (i === 5 ? -(2 ** -60) : 0)),
    );
  }),
  rounding('.rz', (way, one) => way !== one),
  rounding('.rm', (way) => way < 0),
  rounding('.rp', (way) => way > 0),
  rounding('.rn', () => false),
]);

/** Each warp has 32 rows of 8 halves, and each lane names a row far from its own. */
const rowOf = (t) => (t & 32) + ((t * 7 + 3) % 32);
const NUMBERED = Uint16Array.from(range(8 * THREADS, (i) => 1 + i));
const ROW_ADDRESS = `${load(0, '%r8')} mad.lo.u32 %r8, %r8, 16, %shared;`;
const GENERIC = 'cvt.u64.u32 %d0, %r8; cvta.shared.u64 %d0, %d0;';

/** Where in memory the two elements lie that a thread has of a matrix. */
const placesOf = (t, matrix, isTransposed) =>
  range(2, (i) => {
    const place = MMA.c((t % 32) >> 2, t % 4, i);
    const [row, column] = isTransposed ? place.reverse() : place;
    return 8 * rowOf((t & 32) + 8 * matrix + row) + column;
  });

function tileCase(opcode, count, modifiers) {
  const places = (t, matrix) => placesOf(t, matrix, modifiers.includes('trans'));
  const wordAt = (t, matrix) =>
    pack(
      places(t, matrix).map((at) => BigInt(NUMBERED[at])),
      16,
    );
  const fragments = range(count, (matrix) => eachThread((t) => wordAt(t, matrix)));
  const registers = registersOf('b32', 0, count);
  const form = `${opcode}.sync.aligned.m8n8.x${count}${modifiers}.b16`;
  const [setUp, address] = modifiers.includes('shared') ? ['', '[%r8]'] : [GENERIC, '[%d0]'];
  const common = { name: form, inShared: true };
  if (opcode === 'ldmatrix') {
    return {
      ...common,
      inputs: [eachThread(rowOf)],
      outputs: count,
      memory: NUMBERED,
      body: `${ROW_ADDRESS} ${setUp} ${form} {${registers}}, ${address}; ${store(1, ...registers)}`,
      check: (slots) => expect(slots).toEqual(fragments),
    };
  }
  const written = new Set(range(count, (matrix) => eachThread((t) => places(t, matrix))).flat(2));
  return {
    ...common,
    inputs: [eachThread(rowOf), ...fragments],
    memory: new Uint16Array(NUMBERED.length),
    body: `${ROW_ADDRESS} ${setUp} ${load(1, ...registers)} ${form} ${address}, {${registers}};`,
    check: (_, memory) => expect(memory).toEqual(NUMBERED.map((x, i) => (written.has(i) ? x : 0))),
  };
}

const tileCases = (opcode) => [
  ...[1, 2, 4].flatMap((count) =>
    ['.shared', '.trans.shared::cta'].map((modifiers) => tileCase(opcode, count, modifiers)),
  ),
  tileCase(opcode, 2, ''),
];

const TILE = matrixOf(8, 8, (row, column) => 8 * row + column);
const tileSlots = (layout) => slotsOf('f16', 2, THREADS, (t, i) => at(TILE, layout, t, i));

testCases('moving tiles', { sm: 80 }, [
  ...tileCases('ldmatrix'),
  {
    name: 'movmatrix transposes, even in place',
    inputs: tileSlots(MMA.c),
    outputs: 1,
    body: `${load(0, '%r0')} movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0; ${store(1, '%r0')}`,
    check: (slots) => expect(slots).toEqual(tileSlots((...place) => MMA.c(...place).reverse())),
  },
]);

testCases('the matrices of sm_90', { sm: 90 }, [
  ...tileCases('stmatrix'),
  ...products('m16n8k4 m16n8k8 m16n8k16', 'f64.f64.f64.f64'),
  ...products('m16n8k16', 'f16.e5m2.e4m3.f16'),
  ...products('m16n8k32', 'f32.e4m3.e5m2.f32'),
  product('m16n8k32.row.col.f32.e4m3.e5m2.f32', 'at the extremes', (a, b) => {
    withExtremes(448, Infinity)(a, b);
    a[1][2] = -448;
  }),
]);
