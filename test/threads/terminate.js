// Terminates busy workers at random moments, while this thread goes on computing.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { alloc, from, getDevice, openShared, registerModule, release, to } from 'gpu-offload';
import { ONE_THREAD, registerKernels, sharedInts } from '../support/kernels.js';
import { randomFrom } from './model/program.js';

const inUse = ({ mappings, liveBytes, pinnedBytes, loadedModules }) => ({
  mappings,
  liveBytes,
  pinnedBytes,
  loadedModules,
});

/** It never yields, so it is nearly always inside a call. */
function beBusy({ deviceId, table, pinned, shared }) {
  const device = getDevice(deviceId);
  const { queue } = device;
  const { add, assign } = registerKernels();
  const own = new Int32Array(64);
  queue.launch(add, 0, 0, 0, null);
  queue.launch(assign, 0, 0, null, null);
  parentPort.postMessage('busy');
  for (let i = 0; ; i++) {
    const array = device.allocate(Int32Array, 1 + (i % 300));
    queue.enterData(to(table), alloc(own));
    queue.launch(assign, ONE_THREAD, 1, table, array);
    queue.launch(add, ONE_THREAD, 1, 1, new Int32Array(1));
    queue.exitData(release(table), from(own));
    const [theirs, ours] = [openShared(shared), openShared(array.share())];
    queue.launch(assign, ONE_THREAD, 1, theirs, ours);
    device.pin(pinned);
    for (const each of [array, theirs, ours]) device.free(each);
    device.unpin(pinned);
    if (i % 16 === 0) device.free(device.allocatePinned(Int32Array, 16));
    registerModule(`// ${i % 2}`).unregister();
    if (i % 32 === 0) queue.waitSync();
  }
}

export async function terminateWorkers(device, count, seed) {
  const random = randomFrom(seed);
  const { add } = registerKernels();
  const [table, pinned] = [sharedInts(4), sharedInts(4096)];
  await device.launch(add, 0, 0, 0, null);
  const atStart = inUse(device.stats());
  await device.enterData(to(table));
  device.pin(pinned);
  const array = await device.upload(Int32Array.of(7));
  let launches = 0;
  let started = 0;

  async function oneAfterAnother() {
    while (started++ < count) {
      const worker = new Worker(new URL(import.meta.url), {
        workerData: { deviceId: device.id, table, pinned, shared: array.share() },
      });
      await once(worker, 'message');
      for (let left = 1 + random(40); left > 0; left--, launches++)
        await device.launch(add, 4, 4, 1, table);
      await worker.terminate();
    }
  }
  await Promise.all([oneAfterAnother(), oneAfterAnother()]);

  await device.exitData(from(table));
  device.unpin(pinned);
  assert.equal(await array.at(0), 7);
  device.free(array);
  assert.deepEqual([...table], Array(4).fill(launches));
  assert.deepEqual(inUse(device.stats()), atStart);
}

if (!isMainThread && workerData?.table) beBusy(workerData);
