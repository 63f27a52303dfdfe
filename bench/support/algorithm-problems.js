// One problem for each algorithm, on arrays that are present. peers/algorithms.cc and
// gpu/cupy-algorithms.py make the same inputs.
import assert from 'node:assert/strict';
import { to } from 'gpu-offload';
import * as ours from 'gpu-offload/algorithms';
import * as loops from './algorithm-loops.js';

const BEST = 100;

function scramble(i) {
  i = Math.imul(i ^ (i >>> 16), 0x45d9f3b);
  i = Math.imul(i ^ (i >>> 16), 0x45d9f3b);
  return (i ^ (i >>> 16)) >>> 0;
}

/**
 * Each has a `title`, and these:
 * - `run` does it on the device. Before a check, `prepare` comes first if there is one.
 * - `results` takes what that resolved to, and gives what `loop` must return too.
 * - `loop` does it in JavaScript, with outputs of its own.
 */
export async function algorithmProblems(device, n) {
  const [x, y, out] = Array.from({ length: 3 }, () => new Float32Array(n));
  const [keys, outKeys, loopKeys] = Array.from({ length: 3 }, () => new Int32Array(n));
  for (let i = 0, key = 0; i < n; i++) {
    x[i] = (scramble(i) >>> 8) / 2 ** 24;
    keys[i] = key += scramble(i) % 64 === 0;
  }
  await device.enterData(to(x), to(y), to(keys), to(outKeys));
  const read = (array, length) => device.mapped(array).subarray(0, length).read();
  const whole = async () => [await read(y)];
  return {
    map: {
      title: 'map of a * x + y',
      async prepare() {
        out.fill(0);
        await device.fill(device.mapped(y), 0);
      },
      run: () => ours.map(device, y, 'a * x + y', { a: 2, x, y }),
      results: whole,
      loop: () => loops.map(2, x, out),
    },
    reduce: {
      title: 'reduce to a sum',
      run: () => ours.reduce(device, x),
      results: (sum) => [sum],
      loop: () => loops.reduce(x),
    },
    scan: {
      title: 'scan of sums',
      run: () => ours.scan(device, y, x),
      results: whole,
      loop: () => loops.scan(out, x),
    },
    sort: {
      title: 'sort, with a copy of the keys first',
      async run() {
        const copied = device.copy(device.mapped(y), device.mapped(x));
        await Promise.all([copied, ours.sort(device, y)]);
      },
      results: whole,
      loop() {
        out.set(x);
        return [out.sort()];
      },
    },
    select: {
      title: 'select of a random half',
      run: () => ours.select(device, y, x, 'x < 0.5f'),
      results: async (count) => [await read(y, count)],
      loop: () => loops.select(out, x),
    },
    reduceByKey: {
      title: 'reduceByKey to the sums of runs of about 64',
      run: () => ours.reduceByKey(device, { keys: outKeys, values: y }, { keys, values: x }),
      results: async (runs) => [await read(outKeys, runs), await read(y, runs)],
      loop: () => loops.reduceByKey(loopKeys, out, keys, x),
    },
    topK: {
      title: `topK with a k of ${BEST}`,
      run: () => ours.topK(device, x, BEST),
      results: ({ values, indices }) => [values, indices],
      loop: () => loops.topK(x, BEST),
    },
    random: {
      title: 'random uniform floats',
      run: () => ours.random(device, y, { seed: 0 }),
      results: whole,
      loop: () => loops.random(out),
    },
  };
}

/** Throws unless the device and the loop agree exactly. Every sum here is exact in a double. */
export async function checkProblem({ title, prepare, run, results, loop }) {
  await prepare?.();
  const [actual, expected] = [await results(await run()), loop()];
  const bytesOf = (result) =>
    typeof result === 'number'
      ? Buffer.from(String(result))
      : Buffer.from(result.buffer, result.byteOffset, result.byteLength);
  actual.forEach((result, at) => assert.ok(bytesOf(result).equals(bytesOf(expected[at])), title));
}

/** A contender for `compare` that awaits each of `count` calls. */
export const timed = (name, count, operation) => ({
  name,
  async measure() {
    const start = performance.now();
    for (let i = 0; i < count; i++) await operation();
    return (performance.now() - start) / count;
  },
});
