import { expect, onTestFinished, test } from 'vitest';
import { to } from 'gpu-offload';
import { describeEachDevice } from '../support/devices.js';
import { expectError, watchStats } from '../support/expectations.js';
import { createGate, quiesce } from '../support/gates.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';

const kernels = registerKernels();

describeEachDevice('a device array', (device) => {
  async function upload(view) {
    const array = await device.upload(view);
    onTestFinished(() => array[Symbol.dispose]());
    return array;
  }

  test('has views of the same memory, which kernels and fill take by their own type', async () => {
    const bytes = await upload(new Uint8Array(24));
    await device.launch(kernels.add, 2, 2, 0x0201, bytes.view(Int32Array, 4, 2));
    await device.fill(bytes.subarray(13).view(Float64Array, 3), 1.5);
    const expected = new Uint8Array(24);
    new Int32Array(expected.buffer, 4, 2).fill(0x0201);
    new Float64Array(expected.buffer, 16).fill(1.5);
    expect(await bytes.read()).toEqual(expected);
    expect(await bytes.view(Int32Array, 4).view(Buffer, 1, 1).read()).toEqual(Buffer.of(2));
    expect(bytes.view(Float64Array, 24).length).toBe(0);
  });

  test('refuses a view that is misaligned or does not fit', async () => {
    const array = await upload(new Uint8Array(10));
    for (const [call, message] of [
      [() => array.view(Array), /typed array class/],
      [() => array.view(Int32Array, 2, 1), /aligned to 4 bytes.*byte 2.*byte 4/],
      [() => array.subarray(1).view(Int32Array, 0, 1), /byte 0.*byte 3/],
      [() => array.view(Int32Array), /10 bytes.*Give a length/],
      [() => array.view(Int32Array, 4, 2), /room for 1 elements.*length of 2/],
      [() => array.subarray(0, 4).view(Int32Array, 0, 2), /room for 1/],
      [() => array.view(Int32Array, 12, 0), /byte 12 of 10/],
      [() => array.view(Uint8Array, -1), /byte offset.*-1/],
      [() => array.view(Uint8Array, '1'), /byte offset.*"1"/],
      [() => array.view(Uint8Array, 0, 0.5), /length.*0.5/],
      [() => array.view(Float64Array, 0, 2 ** 53 - 1), /room for 1/],
      [() => device.free(array.view(Uint8Array)), /view cannot be freed/],
    ]) {
      await expectError(call, 'ERR_INVALID_ARGUMENT', message);
    }
    device.free(array);
    await expectError(() => array.view(Uint8Array), 'ERR_STALE_HANDLE', /freed/);
    await expectError(() => array.at(0), 'ERR_STALE_HANDLE', /freed/);
  });

  test('of a mapping has views and elements too, until the mapping ends', async () => {
    const host = new DataView(Uint8Array.of(0, 1, 2, 3, 4, 0, 0, 0).buffer, 1);
    const word = await device.region([to(host)], async () => {
      const mapped = device.mapped(host);
      const word = mapped.view(Uint32Array, 3);
      expect([await mapped.at(1), await word.at(0)]).toEqual([2, 4]);
      await expectError(() => mapped.view(Uint32Array, 0, 1), 'ERR_INVALID_ARGUMENT', /aligned/);
      return word;
    });
    await expectError(() => word.at(0), 'ERR_STALE_HANDLE', /mapping has ended/);
  });

  test('gives one element from either end, and copies only that', async () => {
    const array = await upload(BigInt64Array.of(1n, 2n, 3n, -4n));
    const growth = watchStats(device);
    const found = [array.at(0), array.at(-1), array.at(-4), array.subarray(1, 3).at(-1)];
    expect(await Promise.all(found)).toEqual([1n, -4n, 1n, 3n]);
    expect(growth().downloadedBytes).toBe(32);
  });

  test('rejects an index that is not in it', async () => {
    const array = await upload(new Int32Array(4));
    for (const index of [4, -5, 0.5, NaN, '0', 0n, undefined]) {
      const rejected = array.at(index);
      await expectError(() => rejected, 'ERR_INVALID_ARGUMENT', /from -4 to 3/);
    }
    await expectError(() => array.subarray(4).at(0), 'ERR_INVALID_ARGUMENT', /empty/);
  });

  test("gives an element after another queue's work on it, and before later work", async () => {
    const array = await upload(Int32Array.of(1));
    const [gate, queue] = [createGate(device), device.createQueue()];
    queue.launch(kernels.gate, ONE_THREAD, gate.address);
    queue.launch(kernels.add, 1, 1, 2, array);
    const element = array.at(0);
    device.queue.fill(array, 9);
    await gate.reached();
    await quiesce();
    gate.open();
    expect(await element).toBe(3);
    await queue.close();
  });
});
