// What every algorithm does as a call: its order, its copies, its failures and its results' bits.
// The tests share their element types, and so a few modules.
import { describe, expect, onTestFinished, test } from 'vitest';
import { getDevice, registerModule, release, to } from 'gpu-offload';
import { map, random, reduce, scan, sort, topK } from 'gpu-offload/algorithms';
import { fail, reset } from '../drivers/cuda-stand-in.js';
import { describeEachDevice, describeOnStandIn, needManagedMemory } from '../support/devices.js';
import { expectError, watchStats } from '../support/expectations.js';
import { createGate } from '../support/gates.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';
import { philox } from './support/references.js';

const NOTHING_LEFT = { mappings: 0, liveBytes: 0 };
/** Several pieces on every device. */
const LONG = 70_000;

/** The answers that come with Random123, the authors' library: a counter, a key and the words. */
const KNOWN_ANSWERS = [
  [
    [0, 0, 0, 0],
    [0, 0],
    [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
  ],
  [
    Array(4).fill(0xffffffff),
    Array(2).fill(0xffffffff),
    [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
  ],
  [
    [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
    [0xa4093822, 0x299f31d0],
    [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
  ],
];

describeEachDevice('a call of an algorithm', (device) => {
  // It is the first test, so that every module here is still to be compiled.
  test("keeps its place among the user's calls, awaited or not", async () => {
    const x = Float32Array.of(3, 1, 2);
    const [array, copied] = [device.allocate(Float32Array, 3), new Float32Array(3)];
    const calls = [
      sort(device, x),
      scan(device, x, x),
      device.copy(array, x),
      map(device, array, 'a * x', { a: 10, x: array }),
      device.copy(copied, array),
      sort(device, array, { descending: true }),
      reduce(device, array),
      array.read(),
      device.fill(array, 0),
    ];
    device.free(array);
    const [sum, descending] = (await Promise.all(calls)).slice(6);
    expect([x, copied, descending].map(String)).toEqual(['1,3,6', '10,30,60', '60,30,10']);
    expect(sum).toBe(100);
    expect(device.stats()).toMatchObject(NOTHING_LEFT);
  });

  test('does so on a queue, and its scalars are those of the call', async () => {
    const queue = device.createQueue();
    onTestFinished(() => queue.close());
    const [x, copied] = [await device.upload(Float32Array.of(3, 1, 2)), new Float32Array(3)];
    const inputs = { a: 2, x };
    const calls = [sort(queue, x), map(queue, x, 'a * x', inputs), reduce(queue, x)];
    inputs.a = 0;
    queue.copy(copied, x);
    queue.fill(x, 1);
    const [, , sum, count] = await Promise.all([...calls, reduce(queue, x)]);
    expect([copied.join(), sum, count]).toEqual(['2,4,6', 12, 3]);
    device.free(x);
  });

  test('copies an absent array once, and a present one not at all', async () => {
    const [x, out] = [new Float32Array(LONG).fill(1), new Float32Array(LONG)];
    let growth = watchStats(device);
    await scan(device, out, x);
    await sort(device, out.subarray(0, 5));
    expect(growth()).toMatchObject({ uploads: 2, downloads: 2, uploadedBytes: 4 * LONG + 20 });

    await device.enterData(to(x));
    growth = watchStats(device);
    await scan(device, x, x);
    expect(growth()).toMatchObject({ uploads: 0, downloads: 0 });
    expect([x.at(-1), await device.mapped(x).at(-1)]).toEqual([1, LONG]);
    expect(device.mappings()).toMatchObject([{ dynamicCount: 1, holdCount: 0 }]);
    await device.exitData(release(x));
  });

  test('takes pinned, managed and shared arrays', async ({ skip }) => {
    needManagedMemory(device, skip);
    const own = [device.allocatePinned(Float32Array, 3), device.allocateManaged(Float32Array, 3)];
    for (const x of [...own, new Float32Array(new SharedArrayBuffer(12))]) {
      x.set([3, 1, 2]);
      await scan(device, x, x);
      expect(x.join()).toBe('3,4,6');
    }
    for (const x of own) device.free(x);
  });

  test('takes its scratch memory from the pool', async () => {
    const x = device.allocate(Float32Array, 100);
    await sort(device, x);
    const growth = watchStats(device);
    await sort(device, x);
    expect(growth()).toMatchObject({ liveBytes: 0, pooledBytes: 0 });
    device.free(x);
  });

  test.each(['device', 'queue'])('changes nothing if a %s refuses a mapping', async (kind) => {
    const on = kind === 'device' ? device : device.queue;
    const [x, out] = [new Float32Array(LONG).fill(1), new Float32Array(LONG).fill(7)];
    await device.enterData(to(x.subarray(0, 4)), to(out));
    for (const call of [() => sort(on, x), () => scan(on, out, x), () => reduce(on, x)]) {
      await expectError(call, 'ERR_PARTIAL_OVERLAP');
    }
    expect(device.mappings()).toMatchObject([{ dynamicCount: 1 }, { dynamicCount: 1 }]);
    expect(new Set(await device.mapped(out).read())).toEqual(new Set([7]));
    await device.exitData(release(x.subarray(0, 4)), release(out));
    expect(device.stats()).toMatchObject(NOTHING_LEFT);
  });

  test('leaves nothing behind on a queue that is aborted', async () => {
    const controller = new AbortController();
    const queue = device.createQueue({ signal: controller.signal });
    const [x, gate] = [Float32Array.of(3, 1, 2), createGate(device)];
    queue.launch(registerKernels().gate, ONE_THREAD, gate.address);
    await gate.reached();
    const sorting = sort(queue, x);
    controller.abort();
    gate.open();
    await expectError(() => sorting, 'ABORT_ERR');
    await expectError(() => sort(queue, x), 'ABORT_ERR');
    await queue.close();
    expect(x.join()).toBe('3,1,2');
    expect(device.stats()).toMatchObject(NOTHING_LEFT);
    await sort(device, x);
    expect(x.join()).toBe('1,2,3');
  });

  test('points into an expression that does not compile, and changes nothing', async () => {
    const x = Float32Array.of(1, 2);
    const operator = { combine: 'a +\n  missing(b)', identity: 0 };
    const { message } = await expectError(() => scan(device, x, x, { operator }), 'ERR_COMPILE');
    expect(message).toMatch(
      /^scan's combine did not compile:\n +1 \| a \+\n +2 \| +missing\(b\)\n/,
    );
    expect(message).toMatch(/^expression(?::2|\(2\)).*error.*missing/m);
    for (const expression of ['x *', '"text"']) {
      const call = () => map(device.queue, x, expression, { x });
      await expectError(call, 'ERR_COMPILE', /^expression(?::1|\(1\)).*error/m);
    }
    expect(x.join()).toBe('1,2');
    expect(device.stats()).toMatchObject(NOTHING_LEFT);
  });

  test('sums floats in doubles, to the same bits in every run', async () => {
    const x = Float32Array.from({ length: 3 * LONG }, (_, i) => Math.sin(i) * 2 ** (i % 60));
    const sums = await Promise.all(Array.from({ length: 8 }, () => reduce(device, x)));
    expect(new Set(sums).size).toBe(1);
    const size = x.reduce((total, each) => total + Math.abs(each), 0);
    expect(Math.abs(sums[0] - x.reduce((total, each) => total + each, 0))).toBeLessThan(
      size / 1e13,
    );
  });

  test("gives Philox's published answers", async () => {
    for (const [counter, key, words] of KNOWN_ANSWERS) expect(philox(counter, key)).toEqual(words);
    const words = new Uint32Array(4);
    await random(device, words, { seed: 0 });
    expect([...words]).toEqual(KNOWN_ANSWERS[0][2]);

    // No array is long enough for the other counters.
    const module = registerModule(`
      #include <gpu-offload/philox.h>
      __global__ void draw(const unsigned long long* given, unsigned* words) {
        const offload::PhiloxWords drawn = offload::philox(given[2], given[0], given[1]);
        for (int at = 0; at < 4; at++) words[at] = drawn.word[at];
      }`);
    for (const [counter, key, expected] of KNOWN_ANSWERS) {
      const given = new BigUint64Array(Uint32Array.of(...counter, ...key).buffer);
      await device.launch(module.kernel('draw'), { grid: 1, block: 1 }, given, words);
      expect([...words]).toEqual(expected);
    }
  });
});

describeOnStandIn('a call of an algorithm', (device) => {
  test.each(['device', 'queue'])('leaves nothing behind when a %s fails', async (kind) => {
    const on = kind === 'device' ? device : device.queue;
    const keys = Float32Array.of(3, 1, 2);
    await sort(on, keys.slice());
    for (const [name, code, options] of [
      ...[0, 1, 2, 3].map((skip) => ['cuMemAlloc', 'ERR_OUT_OF_MEMORY', { skip, times: 1000 }]),
      ...[0, 4, 11].map((skip) => ['cuLaunchKernel', 'ERR_DRIVER', { skip }]),
    ]) {
      await device.trim();
      fail(name, { ...options, ...(name === 'cuMemAlloc' && { error: 'OUT_OF_MEMORY' }) });
      await expectError(() => sort(on, keys), code);
      reset();
      expect(keys.join()).toBe('3,1,2');
      expect(device.stats()).toMatchObject(NOTHING_LEFT);
    }
  });
});

test('a module is unloaded once 256 others have been used, and then loads again', async () => {
  const device = getDevice('cpu');
  const [x, freed] = [Float32Array.of(1), device.allocate(Float32Array, 1)];
  device.free(freed);
  await map(device, x, 'a * x', { a: 2, x });
  const growth = watchStats(device);
  // These are refused before they are compiled.
  for (let i = 0; i < 256; i++)
    await expectError(() => map(device, freed, `${i}`), 'ERR_STALE_HANDLE');
  expect(growth().loadedModules).toBeLessThan(0);
  await map(device, x, 'a * x', { a: 2, x });
  expect(x[0]).toBe(4);
});

describe('on the CPU device', () => {
  const device = getDevice('cpu');

  test('a call maps nothing while it compiles', async () => {
    const x = Int32Array.of(3, 1, 2);
    const scanned = scan(device, x, x, { operator: { combine: 'a + b + 0', identity: 0 } });
    expect(device.isPresent(x)).toBe(false);
    await scanned;
    expect([...x]).toEqual([3, 4, 6]);
  });

  test("a refused call on a queue does not hide the user's earlier fault", async () => {
    const [queue, x] = [device.createQueue(), new Float32Array(8)];
    queue.enterData(to(x.subarray(0, 4)));
    queue.launch(registerKernels().fail, ONE_THREAD, null);
    await expectError(() => sort(queue, x), 'ERR_KERNEL_FAULT');
    queue.exitData(release(x.subarray(0, 4)));
    await queue.close();
  });

  test('a product of floats keeps its factors in order', async () => {
    const x = Float32Array.from({ length: 40_000 }, (_, i) => (i % 2 === 0 ? 2 : 0.5));
    expect(await reduce(device, x, 'product')).toBe(1);
  });

  test("an input may have a macro's name", async () => {
    const x = new Float32Array(1);
    await map(device, x, 'M_PI + NULL', { M_PI: 3, NULL: 4 });
    expect(x[0]).toBe(7);
  });

  test('a freed array is refused even if nothing is asked of it', async () => {
    const array = device.allocate(Float32Array, 1);
    device.free(array);
    await expectError(() => topK(device, array, 0), 'ERR_STALE_HANDLE');
  });
});
