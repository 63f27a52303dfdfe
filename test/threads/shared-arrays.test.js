import { afterEach, expect, test } from 'vitest';
import { openShared } from 'gpu-offload';
import { threadForTest } from '../support/actors.js';
import { describeEachDevice } from '../support/devices.js';
import { expectError } from '../support/expectations.js';
import { createGate, quiesce } from '../support/gates.js';
import { registerKernels, sharedInts } from '../support/kernels.js';

const kernels = registerKernels();
const open = ({ kept, openShared }, shared) => void (kept.array = openShared(shared));
const read = async ({ kept }) => [...(await kept.array.read())];

describeEachDevice('an array that threads share', (device) => {
  const liveBytes = () => device.stats().liveBytes;
  afterEach(() => expect(liveBytes()).toBe(0));

  test('outlives the thread that allocated it, and ends with the last holder', async () => {
    const [a, b] = [threadForTest(device), threadForTest(device)];
    const shared = await a.run(async ({ device, kept }) => {
      kept.array = await device.upload(Int32Array.of(1, 2));
      return kept.array.share();
    });
    await b.run(open, shared);
    await a.end();

    const [opened, neighbour] = [openShared(shared), await device.upload(Int32Array.of(9, 9))];
    await device.launch(kernels.add, 2, 2, 10, opened);
    [opened, neighbour].forEach((array) => device.free(array));
    expect([await b.run(read), liveBytes()]).toEqual([[11, 12], 256]);
    await b.end();
    await expectError(() => openShared(shared), 'ERR_STALE_HANDLE');
  });

  test('is not reused under the kernel of a thread that has freed its reference', async () => {
    const [a, gate] = [threadForTest(device), createGate(device)];
    await device.trim();
    const [array, result] = [await device.upload(Int32Array.of(5)), device.allocate(Int32Array, 1)];
    const copyBehindGate = ({ kept, kernels, openShared, park, queue }, address, from, to) => {
      [kept.array, kept.result] = [openShared(from), openShared(to)];
      park(address);
      queue.launch(kernels.assign, 1, 1, kept.array, kept.result);
    };
    await a.run(copyBehindGate, gate.address, array.share(), result.share());
    await gate.reached();
    device.free(array);
    await a.run(({ device, kept }) => device.free(kept.array));
    expect(liveBytes()).toBe(256);

    const heir = device.allocate(Int32Array, 1, { zero: false });
    device.queue.fill(heir, 9);
    await quiesce();
    gate.open();
    expect([await result.at(0), await heir.at(0)]).toEqual([5, 9]);
    [heir, result].forEach((each) => device.free(each));
    await a.end();
  });

  test("may be freed by one thread while another's association keeps it", async () => {
    const [a, x] = [threadForTest(device), sharedInts(1)];
    const array = await device.upload(Int32Array.of(8));
    await a.run(
      ({ device, openShared }, shared, x) => device.associate(x, openShared(shared)),
      array.share(),
      x,
    );
    device.free(array);
    expect([await device.mapped(x).at(0), liveBytes()]).toEqual([8, 256]);
    await a.end();
  });
});
