import { runInNewContext } from 'node:vm';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import {
  attachTool,
  getDevice,
  openShared,
  registerModule,
  release,
  to,
  tofrom,
} from 'gpu-offload';
import { limitMemory } from '../drivers/cuda-stand-in.js';
import { describeEachDevice, onRealGpus } from '../support/devices.js';
import { expectError } from '../support/expectations.js';
import { registerKernels } from '../support/kernels.js';

const MIB = 2 ** 20;
process.env.OFFLOAD_CPU_MEMORY = '8M';
const hasGc = runInNewContext('typeof gc');
const { add } = registerKernels();
const array = (mebibytes, value = 0) => new Int32Array((mebibytes * MIB) / 4).fill(value);

describeEachDevice('out of memory', (device) => {
  const capped = (name, body) =>
    test(name, async ({ skip }) => {
      skip(onRealGpus, 'the memory of a real GPU cannot be capped');
      limitMemory(8 * MIB);
      await body();
    });
  afterEach(() => device.shutdown());

  capped('empties the pool, and waits for pending frees, before it gives up', async () => {
    const x = array(3);
    device.queue.launch(add, 1, 1, 1, x);
    const large = device.allocate(Uint8Array, 7 * MIB);
    expect(device.stats()).toMatchObject({ liveBytes: 7 * MIB, pooledBytes: 0 });
    expect(x[0]).toBe(1);
    device.free(large);
  });

  capped('says what was asked for, what is free, and what is largest', async () => {
    await device.enterData(to(array(1), { name: 'bias' }), to(array(4), { name: 'weights' }));
    const scratch = device.allocate(Uint8Array, 2 * MIB, { name: 'scratch' });
    const message =
      /asked for 2097152 bytes, with 1048576 of \d+ free.*"weights" \(4194304.*"scratch".*"bias"/;
    await expectError(() => device.allocate(Uint8Array, 2 * MIB), 'ERR_OUT_OF_MEMORY', message);
    device.free(scratch);
  });

  capped('lists a shared array once, and collects the references that were dropped', async () => {
    const held = { table: await device.upload(array(5), { name: 'table' }) };
    const shared = held.table.share();
    held.opened = [openShared(shared), openShared(shared)];
    device.free(held.table);
    const once = /The largest: "table" \(5242880 bytes\)\.$/;
    await expectError(() => device.upload(array(4)), 'ERR_OUT_OF_MEMORY', once);
    delete held.opened;
    device.free(await device.upload(array(4)));
    await expectError(() => openShared(shared), 'ERR_STALE_HANDLE');
  });

  capped('in the third clause leaves the table, the counts and the host as they were', async () => {
    const [present, fits, tooLarge] = [array(2, 1), array(2, 2), array(6, 3)];
    await device.enterData(to(present));
    const { pooledBytes, ...before } = device.stats();
    const table = device.mappings();
    const clauses = [tofrom(present, { always: true }), tofrom(fits), tofrom(tooLarge)];
    await expectError(() => device.region(clauses, () => {}), 'ERR_OUT_OF_MEMORY');
    expect(device.mappings()).toEqual(table);
    expect(device.stats()).toMatchObject(before);
    expect([present[0], fits[0], tooLarge[0], pooledBytes]).toEqual([1, 2, 3, 0]);
    await device.exitData(release(present));
    await device.region(clauses.slice(1), () => {});
  });

  capped('collects forgotten arrays first, even in a loop that never yields', async () => {
    const kept = device.allocate(Int32Array, MIB / 4);
    await device.fill(kept, 7);
    let last;
    for (let step = 0; step < 50; step++) {
      last = device.allocate(Int32Array, MIB / 2);
      device.queue.fill(last, step);
    }
    await device.launch(add, 1, 1, 1, array(4));
    expect([(await kept.read())[0], (await last.read())[0]]).toEqual([7, 49]);
    expect(runInNewContext('typeof gc')).toBe(hasGc);
  });

  capped('keeps an array that only a subarray refers to', async () => {
    const part = device.allocate(Int32Array, MIB).subarray(1);
    await expectError(() => device.allocate(Int32Array, 1.5 * MIB), 'ERR_OUT_OF_MEMORY');
    expect((await part.read())[0]).toBe(0);
  });

  test('refuses more than the device has', async () => {
    for (const length of [2 ** 42, Number.MAX_SAFE_INTEGER]) {
      await expectError(
        () => device.allocate(Float64Array, length),
        'ERR_OUT_OF_MEMORY',
        /asked for/,
      );
      await expectError(() => device.allocatePinned(Float64Array, length), 'ERR_OUT_OF_MEMORY');
    }
  });
});

/** Forgets an array that fills most of the device. `listener` runs when a later call frees it. */
function onForgottenFree(device, listener) {
  (() => void device.allocate(Uint8Array, 6 * MIB, { name: 'forgotten' }))();
  const { detach } = attachTool({
    end({ kind, name }) {
      if (kind !== 'free' || name !== 'forgotten') return;
      // With a tool attached, the next attempt could not take the fast path.
      detach();
      listener();
    },
  });
  onTestFinished(() => {
    detach();
    return device.shutdown();
  });
}

test('a launch that must try again passes the bytes that it was called with', async () => {
  const device = getDevice('cpu');
  const source = 'struct Box { int value; }; __global__ void open(Box b, int* x) { *x = b.value; }';
  const module = registerModule({ source });
  onTestFinished(() => module.unregister());
  const [open, box, x] = [module.kernel('open'), Int32Array.of(1), array(3)];
  await device.launch(open, 1, box, new Int32Array(1));
  onForgottenFree(device, () => box.fill(2));
  await device.launch(open, 1, box, x);
  expect([x[0], box[0]]).toEqual([1, 2]);
});

test('a launch that must try again uses a mapping that was made meanwhile', async () => {
  const device = getDevice('cpu');
  const x = array(3);
  await device.launch(add, 1, 1, 1, new Int32Array(1));
  onForgottenFree(device, () => device.queue.enterData(to(x)));
  const { uploads, downloads } = device.stats();
  await device.launch(add, 1, 1, 5, x);
  expect(device.stats()).toMatchObject({ uploads: uploads + 1, downloads });
  expect((await device.mapped(x).read())[0]).toBe(5);
});

test('managed memory takes the room of pooled blocks and forgotten arrays', () => {
  const device = getDevice('cpu');
  device.free(device.allocate(Uint8Array, 3 * MIB));
  (() => void device.allocate(Uint8Array, 4 * MIB))();
  device.free(device.allocateManaged(Uint8Array, 7 * MIB));
  expect(device.stats()).toMatchObject({ liveBytes: 0, pooledBytes: 0 });
});
