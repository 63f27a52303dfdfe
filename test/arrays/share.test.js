// What share() gives and openShared takes. test/threads/shared-arrays.test.js has the other threads.
import { createHash } from 'node:crypto';
import { afterEach, expect, test } from 'vitest';
import { openShared, registerModule, to } from 'gpu-offload';
import { runChild } from '../support/child.js';
import { describeEachDevice, partnerOf } from '../support/devices.js';
import { collectUntil, expectError, recordOperations } from '../support/expectations.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';
import { recordCounts } from '../support/leaks.js';

const kernels = registerKernels();
const answer = registerModule('__global__ void answer(int* x) { *x = 42; }').kernel('answer');
const valuesOf = async (array) => [...(await array.read())];
const expectEnded = (shared) =>
  expectError(() => openShared(shared), 'ERR_STALE_HANDLE', /every thread has freed/);

/** An edit by someone who has read how the seal is made. */
function forge(shared, changes) {
  const forged = { ...shared, ...changes };
  const { device, record, key, type, byteOffset, byteLength } = forged;
  const text = JSON.stringify([device, record, key, type, byteOffset, byteLength]);
  return { ...forged, seal: createHash('sha256').update(text).digest('hex').slice(0, 16) };
}

describeEachDevice('a shared array', (device) => {
  const liveBytes = () => device.stats().liveBytes;
  const freeAll = (...arrays) => arrays.forEach((array) => array.device.free(array));
  afterEach(() => expect(liveBytes()).toBe(0));

  test('has a reference for each open, and ends with the last', async () => {
    device.free(device.allocate(Int32Array, 1));
    const before = await recordCounts(device);
    const array = await device.upload(Int32Array.of(1, 2), { name: 'a name of several records' });
    const shared = JSON.parse(JSON.stringify(array.share()));
    const [first, second] = [openShared(shared), openShared(array.share())];
    expect([first.device, first.address, liveBytes()]).toEqual([device, array.address, 256]);

    freeAll(array, first);
    for (const call of [() => first.read(), () => device.free(first), () => array.share()]) {
      await expectError(call, 'ERR_STALE_HANDLE', /several records.*already freed/);
    }
    const third = openShared(shared);
    device.free(second);
    expect([await valuesOf(third), liveBytes()]).toEqual([[1, 2], 256]);
    third[Symbol.dispose]();
    await expectEnded(shared);
    expect(await recordCounts(device)).toEqual(before);
  });

  test('opens with the bounds and the type of a subarray or a view, again and again', async () => {
    const array = await device.upload(Int32Array.of(1, 2, 3, 4));
    const part = openShared(array.subarray(1, 3).share());
    const bytes = openShared(part.view(Buffer, 4).share());
    freeAll(array, part);
    expect(await bytes.read()).toEqual(Buffer.of(3, 0, 0, 0));
    device.free(bytes);
  });

  test('may be empty, or an empty part', async () => {
    for (const array of [device.allocate(Float64Array, 0), device.allocate(Float64Array, 2)]) {
      const shared = array.subarray(array.length).share();
      const opened = openShared(shared);
      device.free(array);
      expect(await opened.read()).toEqual(new Float64Array(0));
      device.free(opened);
      await expectEnded(shared);
    }
  });

  test('is zeroed once, by its first use through any reference', async () => {
    device.free(await device.upload(Int32Array.of(7, 7)));
    const array = device.allocate(Int32Array, 2);
    const opened = openShared(array.share());
    await device.launch(kernels.add, 1, 1, 1, opened);
    expect(await valuesOf(array)).toEqual([1, 0]);
    freeAll(array, opened);
  });

  test('goes when its last reference is collected, whatever holds its handle', async () => {
    const held = { array: device.allocate(Int32Array, 1, { name: 'dropped' }) };
    const shared = held.array.share();
    held.part = openShared(shared).subarray(0);
    const operations = recordOperations();
    delete held.array;
    await collectUntil(() => operations.some(({ name }) => name === 'dropped'));
    expect(liveBytes()).toBe(256);
    delete held.part;
    await collectUntil(() => liveBytes() === 0);
    await expectEnded(shared);
  });

  test('cannot be opened after a free that waits behind a compile', async () => {
    const [array, other] = [device.allocate(Int32Array, 1), device.allocate(Int32Array, 1)];
    const [shared, opened] = [array.share(), openShared(other.share())];
    const calls = [device.launch(answer, ONE_THREAD, array), device.copy(other, array)];
    freeAll(array, other);
    expect(() => openShared(shared)).toThrow(/stale/);
    await Promise.all(calls);
    expect(await opened.at(0)).toBe(42);
    device.free(opened);
  });

  test('is kept from a free only by an association of that same reference', async () => {
    const array = await device.upload(Int32Array.of(5));
    const [opened, view] = [openShared(array.share()), new Int32Array(1)];
    device.associate(view, opened.subarray(0));
    await expectError(() => device.free(opened), 'ERR_IN_USE', /disassociate/);
    device.free(array);
    expect(await device.mapped(view).at(0)).toBe(5);
    await expectError(() => device.mapped(view).share(), 'ERR_INVALID_ARGUMENT', /mapping.*upload/);
    device.disassociate(view);
    device.free(opened);
  });

  test('is reported to tools as freed only by its last reference', () => {
    const array = device.allocate(Int32Array, 4, { name: 'a' });
    const operations = recordOperations();
    freeAll(array, openShared(array.subarray(1).share()));
    const { memoryId } = operations[0];
    expect(memoryId).toBeGreaterThan(0);
    expect(operations.map((o) => [o.kind, o.name, o.bytes, o.memoryId])).toEqual([
      ['openShared', 'a', 12, memoryId],
      ['free', 'a', 0, undefined],
      ['free', 'a', 16, memoryId],
    ]);
  });

  test('is stale after a shutdown, which opening does not undo', async () => {
    const array = device.allocate(Int32Array, 1);
    const shared = array.share();
    const opened = openShared(shared);
    await device.shutdown();
    const operations = recordOperations();
    await expectEnded(shared);
    expect(operations.map(({ kind }) => kind)).toEqual(['openShared']);
    const heir = device.allocate(Int32Array, 1);
    heir.share();
    await expectEnded(shared);
    await expectError(() => opened.share(), 'ERR_STALE_HANDLE', /shut down/);
    [array, opened].forEach((each) => each[Symbol.dispose]());
    expect(await heir.at(0)).toBe(0);
    device.free(heir);
  });

  test('is not found again in a later share that has the same record', async () => {
    const [array, heir] = [device.allocate(Int32Array, 1), device.allocate(Int32Array, 1)];
    const shared = array.share();
    device.free(array);
    const filler = device.allocate(Int32Array, 1);
    expect(heir.share().record).toBe(shared.record);
    await expectEnded(shared);
    freeAll(heir, filler);
  });

  test('is refused if any field is changed or missing', async () => {
    const [array, other] = [device.allocate(Int32Array, 8), device.allocate(Uint8Array, 64)];
    const shared = array.subarray(2, 4).share();
    const others = { ...other.share(), device: partnerOf(device).id, 'gpu-offload': 'other' };
    for (const field of Object.keys(shared)) {
      for (const value of [
        others[field],
        undefined,
        null,
        -4,
        0.5,
        NaN,
        4n,
        '4',
        [shared[field]],
      ]) {
        await expectError(() => openShared({ ...shared, [field]: value }), 'ERR_INVALID_ARGUMENT');
      }
    }
    for (const value of [undefined, null, 1, 'a', {}, array, new Int32Array(1)]) {
      await expectError(() => openShared(value), 'ERR_INVALID_ARGUMENT', /share\(\)/);
    }
    freeAll(array, other);
  });

  test('reaches no other memory, even with a new seal', async () => {
    const [array, other] = [device.allocate(Int32Array, 8), device.allocate(Int32Array, 8)];
    const shared = array.share();
    device.free(openShared(forge(shared, {})));
    for (const changes of [
      { byteLength: 36 },
      { byteOffset: 4 },
      { byteOffset: 256, byteLength: 0 },
      { byteOffset: -4 },
      { byteOffset: 2, byteLength: 4 },
      { byteLength: 2 },
      { byteOffset: 2 ** 53 - 4 },
      { type: 'Function' },
    ]) {
      await expectError(
        () => openShared(forge(shared, changes)),
        'ERR_INVALID_ARGUMENT',
        /changed/,
      );
    }
    const near = Array.from({ length: 64 }, (_, i) => shared.record + i - 32).toSpliced(32, 1);
    for (const record of [other.share().record, 0, shared.record + 2 ** 32, ...near]) {
      await expectEnded(forge(shared, { record }));
    }
    await expectEnded(forge(shared, { key: other.share().key }));

    // Another device's records are in the same heap.
    const foreign = partnerOf(device).allocate(Int32Array, 8);
    await expectEnded(forge(foreign.share(), { device: device.id }));
    freeAll(array, other, foreign);
  });

  test('names the fix wherever it is used unopened, or was posted without share()', async () => {
    const array = device.allocate(Int32Array, 1);
    const uses = [
      (value) => device.launch(kernels.add, 1, 1, 1, value),
      (value) => device.copy(value, array),
      (value) => device.queue.copy(array, value),
      (value) => device.fill(value, 0),
      (value) => device.free(value),
      (value) => device.associate(new Int32Array(1), value),
      (value) => to(value),
    ];
    const [posted, shared] = structuredClone([array, array.share()]);
    for (const use of [...uses, openShared]) {
      await expectError(() => use(posted), 'ERR_INVALID_ARGUMENT', /Call share\(\)/);
    }
    for (const use of uses) {
      await expectError(() => use(shared), 'ERR_INVALID_ARGUMENT', /Call openShared/);
    }
    await expectError(() => to(array), 'ERR_INVALID_ARGUMENT', /but got a DeviceArray\.$/);
    device.free(array);
  });
});

test("a handle does not open another process's array in the same place", async () => {
  const program = ({ getDevice, openShared, data: theirs }) => {
    const array = getDevice().allocate(Int32Array, 1);
    const own = array.share();
    try {
      return theirs ? openShared(theirs).length : own;
    } catch ({ code }) {
      return { code, record: own.record };
    }
  };
  const { value: shared } = await runChild(program, { env: { OFFLOAD_DEVICE: 'cpu' } });
  const { value } = await runChild(program, { data: shared, env: { OFFLOAD_DEVICE: 'cpu' } });
  expect(value).toEqual({ code: 'ERR_STALE_HANDLE', record: shared.record });
});
