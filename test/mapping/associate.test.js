import { afterEach, expect, test } from 'vitest';
import { from, release, to, tofrom } from 'gpu-offload';
import { describeEachDevice } from '../support/devices.js';
import { collectUntil, expectError } from '../support/expectations.js';
import { registerKernels } from '../support/kernels.js';

const { add } = registerKernels();

describeEachDevice('an association', (device) => {
  afterEach(() => expect(device.stats()).toMatchObject({ mappings: 0, liveBytes: 0 }));

  test('ignores counts, and only always and update copy', async () => {
    const x = Int32Array.of(5, 5);
    const array = device.allocate(Int32Array, 4);
    device.associate(x, array.subarray(2));
    await device.enterData(to(x));
    await device.launch(add, 2, 2, 1, x);
    await device.region([tofrom(x)], () => {});
    await device.exitData(from(x, { delete: true }));
    expect([...x]).toEqual([5, 5]);
    expect(device.mappings()).toMatchObject([{ permanent: true, dynamicCount: 0, holdCount: 0 }]);
    await device.update(from(x));
    await device.launch(add, 2, 2, 1, tofrom(x, { always: true }));
    expect([...x]).toEqual([2, 2]);
    device.disassociate(x);
    expect([...(await array.read())]).toEqual([0, 0, 2, 2]);
    device.free(array);
  });

  test('cannot be undone while a region holds it, nor its array freed', async () => {
    const x = new Int32Array(2);
    const array = device.allocate(Int32Array, 2);
    device.associate(x, array);
    await expectError(() => device.free(array), 'ERR_IN_USE', /associated.*disassociate/);
    await device.region([to(x)], () =>
      expectError(() => device.disassociate(x), 'ERR_IN_USE', /region/),
    );
    await expectError(
      () => device.disassociate(x.subarray(1)),
      'ERR_INVALID_ARGUMENT',
      /all of it/,
    );
    device.disassociate(x);
    await expectError(() => device.disassociate(x), 'ERR_NOT_PRESENT');
    device.free(array);
    await expectError(() => device.associate(x, array), 'ERR_STALE_HANDLE', /freed/);
  });

  test('needs an unmapped view of the same size and type', async () => {
    const x = new Int32Array(3);
    const array = device.allocate(Int32Array, 2);
    await expectError(() => device.associate(x, array), 'ERR_INVALID_ARGUMENT', /12 and 8/);
    await expectError(
      () => device.associate(new Float32Array(2), array),
      'ERR_INVALID_ARGUMENT',
      /type/,
    );
    const head = x.subarray(0, 2);
    await device.enterData(to(head));
    await expectError(() => device.associate(head, array), 'ERR_IN_USE', /already a mapping/);
    await expectError(() => device.associate(x.subarray(1), array), 'ERR_PARTIAL_OVERLAP');
    await expectError(() => device.disassociate(head), 'ERR_INVALID_ARGUMENT', /exitData/);
    await device.exitData(release(head));
    device.free(array);
  });

  test('keeps its array alive', async () => {
    const x = new Int32Array(2);
    device.associate(x, device.allocate(Int32Array, 2));
    device.allocate(Int32Array, 1024);
    await collectUntil(() => device.stats().liveBytes === 256);
    await device.launch(add, 2, 2, 3, from(x, { always: true }));
    expect([...x]).toEqual([3, 3]);
    device.disassociate(x);
    await collectUntil(() => device.stats().liveBytes === 0);
  });
});
