// gpu-js.js cpu|webasm saxpy|jacobi SIZE COUNT
import assert from 'node:assert/strict';
import { jacobiProblem, saxpyProblem } from '../support/problems.js';
import { millisecondsOf, requirePeer, serve } from './serve.js';

const { GPU } = requirePeer('gpu.js');
const [mode, work] = process.argv.slice(2);
const [n, count] = process.argv.slice(4).map(Number);
const gpu = new GPU({ mode });

/** In each, `chain(steps)` makes a pipeline of that many steps, which takes `args`. */
const works = {
  saxpy() {
    const { a, x, y, check } = saxpyProblem(n);
    const step = gpu.createKernel(
      function (a, x, y) {
        return y[this.thread.x] + a * x[this.thread.x];
      },
      { output: [n] },
    );
    const chain = (steps) =>
      gpu.createPipeline((x, y) => {
        for (let i = 0; i < steps; i++) y = step(a, x, y);
        return y;
      });
    return { chain, args: [x, y], check };
  },
  jacobi() {
    const { input, check } = jacobiProblem(n);
    const step = gpu.createKernel(
      function (u) {
        const x = this.thread.x;
        const y = this.thread.y;
        if (x === 0 || y === 0 || x === this.constants.last || y === this.constants.last) return 0;
        return 0.25 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x]);
      },
      { output: [n, n], constants: { last: n - 1 } },
    );
    const chain = (steps) =>
      gpu.createPipeline((u) => {
        for (let i = 0; i < steps; i++) u = step(u);
        return u;
      });
    const rows = Array.from({ length: n }, (_, y) => input.subarray(y * n, (y + 1) * n));
    return { chain, args: [rows], check: (result) => check(result.flatMap((row) => [...row])) };
  },
};

const { chain, args, check } = works[work]();
const extraSteps = 3 * count;
const [short, long] = [chain(1), chain(1 + extraSteps)];
check(await short(...args));
assert.equal(short.backend, mode);

// A pipeline always uploads and reads back. The difference leaves only steps on present data.
const time = (pipeline) => millisecondsOf(() => pipeline(...args));
for (const pipeline of [short, long]) await pipeline(...args);
await serve(async () => ((await time(long)) - (await time(short))) / extraSteps);
