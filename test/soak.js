// The long runs. See docs/threads.md.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { alloc, from, getDevice, registerModule, release, tofrom } from 'gpu-offload';
import { soakAlgorithms } from './algorithms/support/soak.js';
import { compareKernels } from './compiler/cpu/differential/compare.js';
import { standInEnv } from './drivers/cuda-stand-in.js';
import { soakEngines } from './ptx/differential/soak.js';
import { sharedInts } from './support/kernels.js';
import { ModelRunner } from './threads/model/run.js';
import { terminateWorkers } from './threads/terminate.js';

const { values: options } = parseArgs({
  options: {
    operations: { type: 'string', default: '1000000' },
    workers: { type: 'string', default: '100' },
    kernels: { type: 'string', default: '0' },
    engines: { type: 'string', default: '0' },
    algorithms: { type: 'string', default: '0' },
    limits: { type: 'boolean', default: false },
    seed: { type: 'string', default: '1000' },
    device: { type: 'string' },
    'stand-in': { type: 'boolean', default: false },
  },
});
if (options['stand-in']) Object.assign(process.env, standInEnv);
const device = getDevice(options.device);

const THREADS = 4;
const STEPS = 500;
const WARM_AFTER = 1_000_000;
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`;

async function randomPrograms(operations) {
  const runner = new ModelRunner(device);
  let warm, last;
  for (let done = 0, seed = Number(options.seed); done < operations; seed++) {
    await runner.check(seed, THREADS, STEPS);
    done += THREADS * STEPS;
    if (done % WARM_AFTER !== 0) continue;
    last = await runner.settledRss();
    warm ??= last;
    console.log(`${done} operations agree with the model; RSS ${megabytes(last)}`);
  }
  if (warm) assert(last <= 1.1 * warm, 'RSS grew by over 10%.');
  await runner.close();
}

async function randomKernels(count) {
  const PER_MODULE = 100;
  const paths = {};
  for (let done = 0; done < count;) {
    const size = Math.min(PER_MODULE, count - done);
    // A volatile kernel changes how its whole module is compiled.
    const withVolatile = done % (3 * PER_MODULE) === 0;
    const taken = await compareKernels(Number(options.seed) + done, size, { withVolatile });
    for (const path of taken) paths[path] = (paths[path] ?? 0) + 1;
    done += size;
    if (done % 1000 !== 0 && done < count) continue;
    console.log(`${done} kernels agree with plain fibers, on the paths ${JSON.stringify(paths)}`);
  }
}

async function manyThreads(count) {
  const [table, finish] = [sharedInts(4), sharedInts(1)];
  const source = `
    const { parentPort, workerData: { id, table, finish } } = await import('node:worker_threads');
    const { getDevice, to } = await import('gpu-offload');
    await getDevice(id).enterData(to(table), to(new Int32Array(4)));
    parentPort.postMessage('entered');
    Atomics.wait(finish, 0, 0);`;
  const url = new URL(
    `data:text/javascript,${encodeURIComponent(source.replace('gpu-offload', import.meta.resolve('gpu-offload')))}`,
  );
  const workers = Array.from(
    { length: count },
    () => new Worker(url, { workerData: { id: device.id, table, finish } }),
  );
  await Promise.all(workers.map((worker) => once(worker, 'message')));
  assert.deepEqual(
    [device.stats().mappings, device.mappings()[0].dynamicCount],
    [count + 1, count],
  );
  Atomics.store(finish, 0, 1);
  Atomics.notify(finish, 0);
  await Promise.all(workers.map((worker) => once(worker, 'exit')));
  assert.equal(device.stats().mappings, 0);
  console.log(`${count} threads at once`);
}

async function manyMappings(count) {
  const all = new Int32Array(count);
  const nth = (i) => all.subarray(i, i + 1);
  for (let i = 0; i < count; i++) device.queue.enterData(alloc(nth(i)));
  assert.equal(device.stats().mappings, count);
  await device.fill(device.mapped(nth(count / 2)), 7);
  await device.exitData(from(nth(count / 2)), release(nth(0)));
  assert.deepEqual([all[count / 2], device.stats().mappings], [7, count - 2]);
  await device.shutdown();
  console.log(`${count} mappings`);
}

async function hugeArray() {
  const x = new Float64Array(2 ** 29 + 1024);
  const last = x.length - 1;
  const bump = registerModule('__global__ void bump(double* x, size_t i) { x[i] += 1; }').kernel(
    'bump',
  );
  x[last] = 41;
  await device.launch(bump, { grid: 1, block: 1 }, tofrom(x), last);
  assert.deepEqual([x[0], x[last]], [0, 42]);
  await device.shutdown();
  console.log(`An array of ${x.byteLength} bytes`);
}

console.log(`On ${device.id}`);
await randomKernels(Number(options.kernels));
await soakEngines(Number(options.seed), Number(options.engines));
await soakAlgorithms(device, Number(options.algorithms));
await randomPrograms(Number(options.operations));
await terminateWorkers(device, Number(options.workers), Number(options.seed));
console.log(
  `${options.workers} terminated workers left the data right, and stats() where it began`,
);
if (options.limits) {
  await manyThreads(300);
  await hugeArray();
  await manyMappings(4_200_000);
}
