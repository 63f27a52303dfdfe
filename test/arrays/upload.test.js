import { afterEach, expect, onTestFinished, test } from 'vitest';
import { attachTool, registerModule } from 'gpu-offload';
import { fail } from '../drivers/cuda-stand-in.js';
import { describeEachDevice, describeOnStandIn } from '../support/devices.js';
import {
  collectUntil,
  detach,
  expectError,
  recordOperations,
  watchStats,
} from '../support/expectations.js';
import { ONE_THREAD } from '../support/kernels.js';

const answer = registerModule('__global__ void answer(int* x) { *x = 42; }').kernel('answer');

/** Runs `action` once, when the next allocation has been made. */
function afterNextAllocation(action) {
  const tool = attachTool({
    end({ kind }) {
      if (kind !== 'allocate') return;
      tool.detach();
      action();
    },
  });
  onTestFinished(tool.detach);
}

describeEachDevice('upload', (device) => {
  afterEach(() => expect(device.stats().liveBytes).toBe(0));

  test.each([
    ['part of a Float64Array', Float64Array.of(1, 2.5, 3).subarray(1)],
    ['a BigInt64Array', BigInt64Array.of(-1n)],
    ['a Buffer', Buffer.from('bytes')],
    ['a DataView', new DataView(Uint8Array.of(1, 2, 3).buffer, 1)],
    ['an empty array', new Int16Array(0)],
  ])('of %s gives its type and its contents', async (_, view) => {
    const array = await device.upload(view);
    const read = await array.read();
    const bytesOf = (of) => [...new Uint8Array(of.buffer, of.byteOffset, of.byteLength)];
    expect([read.constructor, bytesOf(read)]).toEqual([view.constructor, bytesOf(view)]);
    array[Symbol.dispose]();
  });

  test('is one allocation and one copy, with no zeroing', async () => {
    device.free(device.allocate(Int32Array, 2));
    const operations = recordOperations();
    const array = await device.upload(Int32Array.of(1, 2), { name: 'pair' });
    expect(operations.map(({ kind, name, bytes }) => [kind, name, bytes])).toEqual([
      ['allocate', 'pair', 8],
      ['upload', 'pair', 8],
    ]);
    device.free(array);
  });

  test('keeps no host copy', async () => {
    const held = { view: new Int32Array(1024).fill(3) };
    const buffer = new WeakRef(held.view.buffer);
    const array = await device.upload(held.view);
    delete held.view;
    await collectUntil(() => buffer.deref() === undefined);
    expect(await array.at(-1)).toBe(3);
    device.free(array);
  });

  test('takes its turn behind a launch that is compiling, and a shutdown behind that', async () => {
    const x = new Int32Array(1);
    const [, , array] = await Promise.all([
      device.launch(answer, ONE_THREAD, x),
      device.shutdown(),
      device.upload(x),
    ]);
    expect(await array.at(0)).toBe(42);
    device.free(array);
  });

  test('starts again if a shutdown takes its memory before the copy', async () => {
    afterNextAllocation(() => void device.shutdown());
    const array = await device.upload(Int32Array.of(5));
    expect(await array.at(0)).toBe(5);
    device.free(array);
  });

  test('frees its memory if the buffer is detached before the copy', async () => {
    const x = new Int32Array(1024);
    afterNextAllocation(() => detach(x));
    await expectError(() => device.upload(x), 'ERR_DETACHED');
  });

  test('rejects bad input, and changes nothing', async () => {
    const x = new Int32Array(4);
    const growth = watchStats(device);
    for (const [args, message] of [
      [[[1, 2]], /typed array, Buffer or DataView, but got an Array/],
      [[x.buffer], /but got an ArrayBuffer/],
      [[new Int32Array(new ArrayBuffer(4, { maxByteLength: 8 }))], /resizable/],
      [[x, { zero: false }], /"zero". Use only: name/],
      [[x, { name: 1 }], /name must be a string/],
      [[x, 'x'], /plain object/],
    ]) {
      const rejected = device.upload(...args);
      await expectError(() => rejected, 'ERR_INVALID_ARGUMENT', message);
    }
    detach(x);
    await expectError(() => device.upload(x, { name: 'x' }), 'ERR_DETACHED', /"x"/);
    expect(Object.values(growth()).filter(Boolean)).toEqual([]);
  });
});

describeOnStandIn('upload', (device) => {
  test('frees its memory if the copy fails after it was queued', async () => {
    fail('cuMemcpyHtoDAsync');
    await expectError(() => device.upload(Int32Array.of(1)), 'ERR_DRIVER');
    expect(device.stats().liveBytes).toBe(0);
  });
});
