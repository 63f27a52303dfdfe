// The problems for kernels/cpu-kernels.cu. Input i is i % 101, and `at(i)` is output i after one run.
const input = (i) => i % 101;

function sumOver(count, term) {
  let total = 0;
  for (let i = 0; i < count; i++) total += term(i);
  return total;
}

const LONG = 2 ** 24;
const BODIES = 4096;

const saxpy = {
  loop: 'saxpy',
  size: LONG,
  count: 10,
  length: LONG,
  launch: (x, y) => [LONG, LONG, 2, x, y],
  at: (i) => 2 * input(i),
};

const reduce = {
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

export const problems = {
  saxpy,
  strideSaxpy: { ...saxpy, launch: (x, y) => [{ grid: 128, block: 256 }, LONG, 2, x, y] },
  jacobi: {
    loop: 'jacobi',
    size: 2048,
    count: 10,
    length: 2048 ** 2,
    launch: (x, y) => [{ threads: [2048, 2048] }, 2048, 2048, x, y],
    at: (i) => (input(i - 1) + input(i + 1) + input(i - 2048) + input(i + 2048)) / 4,
  },
  nbody: {
    loop: 'nbody',
    size: BODIES,
    count: 4,
    length: 4 * BODIES,
    launch: (x, y) => [BODIES, BODIES, x, y],
    at: (i) => sumOver(BODIES, (j) => pull(i, j)),
  },
  matmul: {
    loop: 'matmul',
    size: 512,
    count: 2,
    length: 512 ** 2,
    launch: (x, y) => [{ threads: [512, 512], block: [16, 16] }, 512, x, x, y],
    at: (i) => sumOver(512, (k) => input(i - (i % 512) + k) * input(k * 512 + (i % 512))),
  },
  reduce,
  shfl: reduce,
};

export const inputOf = ({ length }) => new Float32Array(length).map((_, i) => input(i));

/** Outputs that every problem has, away from Jacobi's border. */
export const PLACES = [2049, 2500, 3001, 4094];
