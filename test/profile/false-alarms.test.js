// Programs that look wasteful from some angle, but need every copy that they make.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { from, getDevice, openShared, registerModule, release, to } from 'gpu-offload';
import { startProfile } from 'gpu-offload/profile';
import { createGate } from '../support/gates.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';
import { add, assign, ints, module, N } from './programs/kernels.js';

const device = getDevice('cpu');
const kernels = registerKernels();
beforeAll(() => Promise.all([device.load(module), device.load(kernels.gate.module)]));

let profile;
beforeEach(() => void (profile = startProfile()));
afterEach(() => void profile.stop());

function expectNoWaste() {
  const { findings, kernels } = profile.stop();
  expect(kernels).not.toEqual([]);
  expect(findings).toEqual([]);
}

function queueDownload(queue, x) {
  queue.enterData(to(x));
  queue.launch(add, N, N, 1, x);
  queue.update(from(x));
  return queue.record();
}

async function uploadAndUse(x) {
  await device.launch(assign, N, N, to(x, { always: true }), from(ints()));
  await device.exitData(release(x));
}

test('a change after blocking on a queue that follows the download', async () => {
  const [other, x] = [device.createQueue(), ints()];
  device.queue.after(queueDownload(other, x));
  device.queue.waitSync();
  x[0]++;
  await other.close();
  await uploadAndUse(x);
  expectNoWaste();
});

test('a change after awaiting a queue that follows the download', async () => {
  const [other, x] = [device.createQueue(), ints()];
  // Between these gates, the download's own queue has no news for this thread.
  const [before, after] = [createGate(device), createGate(device)];
  other.launch(kernels.gate, ONE_THREAD, before.address);
  device.queue.after(queueDownload(other, x));
  other.launch(kernels.gate, ONE_THREAD, after.address);
  const closed = other.close();
  before.open();
  await device.queue.wait();
  x[0]++;
  after.open();
  await closed;
  await uploadAndUse(x);
  expectNoWaste();
});

test('a download that only an upload reads, before the next one', async () => {
  const [{ queue }, x] = [device, ints()];
  const edge = device.allocate(Int32Array, 10);
  queueDownload(queue, x);
  queue.copy(edge, x.subarray(0, 10));
  queue.launch(assign, 10, 10, edge, x);
  queue.exitData(from(x));
  await queue.wait();
  device.free(edge);
  expectNoWaste();
});

test('uploads to shared arrays by a worker that ends before another thread reads them', async () => {
  const ours = device.allocate(Int32Array, N);
  const program = `
    const { parentPort, workerData } = require('node:worker_threads');
    import('gpu-offload').then(async ({ getDevice, openShared }) => {
      const device = getDevice('cpu');
      await device.copy(openShared(workerData), new Int32Array(${N}).fill(1));
      globalThis.kept = await device.upload(new Int32Array(${N}).fill(2));
      parentPort.once('message', () => {}).postMessage(kept.share());
    });`;
  const worker = new Worker(program, { eval: true, workerData: ours.share() });
  const theirs = openShared((await once(worker, 'message'))[0]);
  worker.postMessage('end');
  await once(worker, 'exit');
  for (const array of [ours, theirs]) {
    await device.launch(assign, N, N, array, from(ints()));
    device.free(array);
  }
  expectNoWaste();
});

test('an upload by a worker that ends before another thread reads it', async () => {
  const shared = new Int32Array(new SharedArrayBuffer(4 * N));
  const program = `
    const { parentPort, workerData } = require('node:worker_threads');
    import('gpu-offload').then(async ({ getDevice, to }) => {
      await getDevice('cpu').enterData(to(workerData));
      parentPort.once('message', () => {}).postMessage('uploaded');
    });`;
  const worker = new Worker(program, { eval: true, workerData: shared });
  await once(worker, 'message');
  await device.region([to(shared)], async () => {
    worker.postMessage('end');
    await once(worker, 'exit');
    await device.launch(assign, N, N, shared, from(ints()));
  });
  expectNoWaste();
});

test('the same objects behind a pointer in each launch', async () => {
  const source = `struct Job { int step; int* const* rows; };
    __global__ void run(const Job* job) { job->rows[0][0] += job->step; }`;
  const run = registerModule(source).kernel('run');
  const row = device.allocate(Int32Array, 1);
  for (let i = 0; i < 4; i++) await device.launch(run, ONE_THREAD, { step: 1, rows: [row] });
  expect(await row.at(0)).toBe(4);
  device.free(row);
  expectNoWaste();
});
