// How ordinary arrays reach the device: through a bounded ring of pinned buffers.
import { registerModule } from 'gpu-offload';
import { expect, test } from 'vitest';
import { calls, callsSince, fail, live, park } from '../drivers/cuda-stand-in.js';
import { gpu, otherGpu } from './stand-in-gpus.js';

const MIB = 2 ** 20;
const store = registerModule({ file: new URL('kernels.cu', import.meta.url) }).kernel('store');
const allocate = (bytes, device = gpu) => device.allocate(Uint8Array, bytes, { zero: false });
const pattern = (bytes) => Buffer.alloc(bytes, 'a prime of 19 bytes');

test('later chunks are staged while the first is in flight, up to the size of the ring', async () => {
  const [array, host] = [allocate(30 * MIB), pattern(30 * MIB)];
  const [gate, full] = [park('run:upload'), park('cuEventSynchronize')];
  const done = gpu.copy(array, host);
  await full.reached();
  expect(calls().cuMemcpyHtoDAsync).toBe(4);
  full.release();
  gate.release();
  await done;
  expect(host.equals(await array.read())).toBe(true);
  expect(live().pinnedBytes).toBe(16 * MIB);
});

test('memory that one GPU pinned goes straight to another, in one call', async () => {
  const pinned = gpu.allocatePinned(Uint8Array, 9 * MIB);
  const array = allocate(pinned.length, otherGpu);
  const before = calls();
  await otherGpu.copy(array, pinned);
  expect(callsSince(before).cuMemcpyHtoDAsync).toBe(1);
  expect(callsSince(before)).not.toHaveProperty('cuMemHostAlloc');
  gpu.free(pinned);
});

test("a copy on one queue runs during another's kernel", async () => {
  const [array, host] = [allocate(100), pattern(100)];
  const gate = park('run:kernel');
  const running = gpu.launch(store, 1, new Int32Array(1));
  await gate.reached();
  const queue = gpu.createQueue();
  const back = Buffer.alloc(100);
  queue.copy(array, host);
  queue.copy(back, array);
  await queue.close();
  expect(back).toEqual(host);
  gate.release();
  await running;
});

test('with no pinned memory to be had, copies still arrive', async () => {
  fail('cuMemHostAlloc', { error: 'OUT_OF_MEMORY', times: Infinity });
  const [array, host] = [allocate(5 * MIB), pattern(5 * MIB)];
  await gpu.copy(array, host);
  expect(host.equals(await array.read())).toBe(true);
});

test('a download that fails writes nothing after it has rejected', async () => {
  const [array, host] = [allocate(100), Buffer.alloc(100)];
  await gpu.fill(array, 1);
  fail('run:download');
  await expect(gpu.copy(host, array)).rejects.toMatchObject({ code: 'ERR_DRIVER' });
  expect(await array.read()).toEqual(new Uint8Array(100).fill(1));
  expect(host).toEqual(Buffer.alloc(100));
});

/** Has what `issue` queues run as one batch, none of it before the queue's thread first waits. */
async function runHeldBack(firstCall, firstStep, issue) {
  await gpu.queue.wait();
  const [batch, device, waiting] = [firstCall, firstStep, 'cuStreamQuery'].map((name) =>
    park(name),
  );
  const done = issue();
  batch.release();
  await waiting.reached();
  [device, waiting].forEach((gate) => gate.release());
  await done;
}

// Staging reads the host before an upload's turn, and writes it after a download's.
test.each([
  ['staged', 'staged'],
  ['staged', 'pinned'],
  ['pinned', 'staged'],
])('a %s download is seen by a %s upload behind it', async (down, up) => {
  const whole = new Uint8Array(200);
  const views = { staged: whole, pinned: whole.subarray(0, 100) };
  gpu.pin(views.pinned);
  const [source, target] = [views[down], views[up]].map(({ length }) => allocate(length));
  await runHeldBack('cuMemsetD8Async', 'run:fill', () => {
    gpu.queue.fill(source, 7);
    gpu.queue.copy(views[down], source);
    return gpu.copy(target, views[up]);
  });
  gpu.unpin(views.pinned);
  expect((await target.read())[0]).toBe(7);
});

test('a copy from managed memory follows the kernel that writes it', async () => {
  const [managed, array] = [gpu.allocateManaged(Int32Array, 1), allocate(4)];
  await gpu.load(store.module);
  await runHeldBack('cuLaunchKernel', 'run:kernel', () => {
    gpu.queue.launch(store, 1, managed);
    return gpu.copy(array, managed);
  });
  gpu.free(managed);
  expect((await array.read())[0]).toBe(1);
});
