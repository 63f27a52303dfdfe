// The main thread uploads an array that only a worker's kernel reads. That worker is terminated.
import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { from, getDevice, release, to } from 'gpu-offload';
import { add, assign, ints, N } from './kernels.js';

const device = getDevice();
if (isMainThread) {
  const shared = new Int32Array(new SharedArrayBuffer(4 * N));
  await device.enterData(to(shared));
  const worker = new Worker(new URL(import.meta.url), {
    workerData: shared,
    env: { ...process.env },
  });
  await once(worker, 'message');
  await worker.terminate();
  await device.exitData(release(shared));
} else {
  const x = ints();
  await device.launch(assign, N, N, workerData, from(ints()));
  for (let i = 0; i < 3; i++) await device.launch(add, N, N, 1, x);
  parentPort.postMessage('done');
  for (;;);
}
