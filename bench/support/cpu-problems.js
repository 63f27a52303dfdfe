// The CPU device's problems. Input i is i % 101, and `at(i)` is output i after one run.
import assert from 'node:assert/strict';

const input = (i) => i % 101;

function sumOver(count, term) {
  let total = 0;
  for (let i = 0; i < count; i++) total += term(i);
  return total;
}

const LONG = 2 ** 24;
const BODIES = 4096;
const [ROWS, COLUMNS] = [4096, 1024];

const saxpy = {
  title: 'saxpy on 16M floats',
  loop: 'saxpy',
  size: LONG,
  count: 10,
  length: LONG,
  launch: (x, y) => [LONG, LONG, 2, x, y],
  at: (i) => 2 * input(i),
};

const reduce = {
  title: 'Sums of 16M floats by a tree in shared memory',
  loop: 'reduce',
  size: LONG,
  count: 1,
  length: LONG,
  launch: (x, y) => [LONG, LONG, x, y],
  at: (block) => sumOver(256, (i) => input(256 * block + i)),
};

function pull(i, j) {
  const apart = [0, 1, 2].map((axis) => input(axis * BODIES + j) - input(axis * BODIES + i));
  return (input(3 * BODIES + j) * apart[0]) / Math.hypot(...apart, 0.1) ** 3;
}

const product = (n, i) => sumOver(n, (k) => input(i - (i % n) + k) * input(k * n + (i % n)));

/** The input's first row serves as the weights and as the biases. */
function normalised(i) {
  const column = i % COLUMNS;
  const inRow = (k) => input(i - column + k);
  const mean = sumOver(COLUMNS, inRow) / COLUMNS;
  const variance = sumOver(COLUMNS, (k) => (inRow(k) - mean) ** 2) / COLUMNS;
  return ((input(i) - mean) / Math.sqrt(variance + 1e-5)) * input(column) + input(column);
}

export const problems = {
  saxpy,
  strideSaxpy: {
    ...saxpy,
    title: 'saxpy as a grid-stride loop, in 128 blocks',
    launch: (x, y) => [{ grid: 128, block: 256 }, LONG, 2, x, y],
  },
  jacobi: {
    title: 'A Jacobi sweep over 2048² floats',
    loop: 'jacobi',
    size: 2048,
    count: 10,
    length: 2048 ** 2,
    launch: (x, y) => [{ threads: [2048, 2048] }, 2048, 2048, x, y],
    at: (i) => (input(i - 1) + input(i + 1) + input(i - 2048) + input(i + 2048)) / 4,
  },
  nbody: {
    title: 'The forces among 4,096 bodies',
    loop: 'nbody',
    size: BODIES,
    count: 4,
    length: 4 * BODIES,
    launch: (x, y) => [BODIES, BODIES, x, y],
    at: (i) => sumOver(BODIES, (j) => pull(i, j)),
  },
  matmul: {
    title: 'A tiled product of 512² matrices',
    loop: 'matmul',
    size: 512,
    count: 2,
    length: 512 ** 2,
    launch: (x, y) => [{ threads: [512, 512], block: [16, 16] }, 512, x, x, y],
    at: (i) => product(512, i),
  },
  reduce,
  shfl: { ...reduce, title: 'Sums of 16M floats by shuffles' },
  scan: {
    title: 'Prefix sums of 16M floats, in blocks of 256',
    file: 'scan',
    loop: 'scan',
    size: LONG,
    count: 1,
    length: LONG,
    launch: (x, y) => [{ threads: LONG, block: 256 }, LONG, x, y],
    at: (i) => sumOver((i % 256) + 1, (back) => input(i - back)),
    farPlaces: [LONG / 2 + 100, LONG - 1],
  },
  layerNorm: {
    title: 'A layer norm of 4,096 rows of 1,024 floats',
    file: 'layer-norm',
    loop: 'layerNorm',
    size: ROWS * COLUMNS,
    count: 4,
    length: ROWS * COLUMNS,
    launch: (x, y) => [{ grid: ROWS, block: 256 }, COLUMNS, x, x, x, y],
    at: normalised,
    farPlaces: [2000 * COLUMNS + 100, ROWS * COLUMNS - 1],
  },
  sgemm: {
    title: 'An SGEMM of 1024² matrices, with register tiles',
    file: 'sgemm',
    loop: 'sgemm',
    size: 1024,
    count: 1,
    length: 1024 ** 2,
    launch: (x, y) => [{ grid: [8, 8], block: 256 }, 1024, 1024, 1024, 1, x, x, 0.5, y],
    at: (i) => product(1024, i),
    farPlaces: [557 * 1024 + 203, 1024 ** 2 - 1],
  },
};

export const inputOf = ({ length }) => new Float32Array(length).map((_, i) => input(i));

/** Outputs that every problem has, away from Jacobi's border. */
export const PLACES = [2049, 2500, 3001, 4094];

export const fileOf = ({ file = 'cpu-kernels' }) =>
  new URL(`../kernels/${file}.cu`, import.meta.url);

export function checkOutput({ title, at, farPlaces = [] }, output) {
  for (const place of [...PLACES, ...farPlaces]) {
    const expected = at(place);
    const isClose = Math.abs(output[place] - expected) <= 1e-3 * Math.abs(expected);
    assert(isClose, `${title}: output ${place} is ${output[place]}, not ${expected}.`);
  }
}
