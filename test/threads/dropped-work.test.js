// What becomes of the kernels that a terminated worker leaves queued.
import { beforeAll, describe, expect, test } from 'vitest';
import { from, getDevice, openShared, to } from 'gpu-offload';
import { threadForTest } from '../support/actors.js';
import { onRealGpus } from '../support/devices.js';
import { watchStats } from '../support/expectations.js';
import { createCounter, createGate, quiesce, until } from '../support/gates.js';
import { HeapHeader, heapWords } from '../support/internals.js';
import { registerKernels, sharedInts, WALK } from '../support/kernels.js';

const BLOCKS = 1000;

describe.skipIf(onRealGpus)("a terminated worker's kernel", () => {
  const device = getDevice('cpu');
  const { module } = registerKernels();
  beforeAll(() => device.load(module));

  /**
   * Runs `step` in a worker. Its `walk(x)` adds BLOCKS to x, but only after the worker has been
   * terminated. `meanwhile` runs before that. Returns how many blocks ran, and the step's value.
   */
  async function terminateIn(step, argument, meanwhile) {
    const [worker, gate, counter] = [
      threadForTest(device),
      createGate(device),
      createCounter(device),
    ];
    await worker.run(
      (context, grid, ...addresses) => {
        const { queue, kernels } = context;
        context.walk = (x, on = queue, kernel = kernels.walk) =>
          on.launch(kernel, { grid, block: 1 }, ...addresses, x);
      },
      BLOCKS,
      gate.address,
      counter.address,
    );
    const value = await worker.run(step, argument);
    await gate.reached();
    const result = meanwhile?.(value);
    const deaths = heapWords()[HeapHeader.ThreadDeaths];
    const ended = worker.end();
    await until(() => heapWords()[HeapHeader.ThreadDeaths] !== deaths);
    gate.open();
    await ended;
    await quiesce();
    return { blocks: counter.read(), result: await result };
  }

  const DROPPED = {
    'its own arrays': ({ walk }) => [1, 2, 3].forEach(() => walk(new Int32Array(1))),
    'its own device array': ({ device, walk }) => walk(device.allocate(Int32Array, 1)),
    'its own array, beside work that others see': ({ device, walk, add }, shared) => {
      walk(device.allocate(Int32Array, 1));
      add(1, shared, 1);
    },
    'its own array, in a replay': async ({ device, queue, walk }) => {
      const own = device.allocate(Int32Array, 1);
      queue.replay(await device.capture((commands) => [1, 2].forEach(() => walk(own, commands))));
    },
  };

  test.each(Object.keys(DROPPED))('is dropped if it writes only %s', async (name) => {
    await device.trim();
    const [grown, shared] = [watchStats(device), sharedInts(1)];
    const { blocks } = await terminateIn(DROPPED[name], shared);
    expect(blocks).toBeLessThanOrEqual(device.properties.multiprocessors);
    expect(shared[0]).toBe(Number(name.includes('others see')));
    expect(grown()).toMatchObject({ mappings: 0, liveBytes: 0 });
  });

  const KEPT = {
    'a shared buffer': ({ walk }, shared) => walk(shared),
    'a kernel': ({ device, queue, kernels, walk }, shared) => {
      const own = device.allocate(Int32Array, 1);
      walk(own);
      queue.launch(kernels.assign, 1, 1, own, shared);
    },
    'copies on another queue': ({ device, queue, walk }, shared) => {
      const [own, next] = [device.allocate(Int32Array, 1), device.allocate(Int32Array, 1)];
      walk(own);
      device.queue.after(queue.record());
      device.queue.copy(next, own);
      device.queue.copy(shared, next);
    },
    "the worker's host memory": ({ queue, kernels, walk }, shared) => {
      const own = new Int32Array(1);
      walk(own);
      queue.launch(kernels.assign, 1, 1, own, shared);
    },
    'managed memory': ({ device, queue, kernels, walk }, shared) => {
      const [own, managed] = [
        device.allocate(Int32Array, 1),
        device.allocateManaged(Int32Array, 1),
      ];
      walk(own);
      queue.copy(managed, own);
      queue.launch(kernels.assign, 1, 1, managed, shared);
    },
    'a pointer that a kernel stored': async ({ device, queue, registerModule, walk }, shared) => {
      const module = registerModule(`
        __global__ void store(int* x, int** place) { *place = x; }
        __global__ void follow(int* const* place, int* x) { *x = **place; }`);
      const [own, place] = [device.allocate(Int32Array, 1), device.allocate(BigUint64Array, 1)];
      await device.launch(module.kernel('store'), { grid: 1, block: 1 }, own, place);
      const follow = module.kernel('follow');
      await device.load(module);
      walk(own);
      queue.launch(follow, { grid: 1, block: 1 }, place, shared);
    },
    'another device': ({ device, getDevice, queue, walk }, shared) => {
      const far = getDevice('cpu:1');
      const [own, there] = [device.allocate(Int32Array, 1), far.allocate(Int32Array, 1)];
      walk(own);
      queue.copy(there, own);
      far.queue.copy(shared, there);
    },
  };

  test.each(Object.keys(KEPT))('runs if its result reaches others through %s', async (name) => {
    const shared = sharedInts(1);
    await terminateIn(KEPT[name], shared);
    expect(shared[0]).toBe(BLOCKS);
  });

  test('runs if another thread has ended the mapping, and waits to copy it back', async () => {
    const shared = sharedInts(1);
    await device.enterData(to(shared));
    await terminateIn(
      ({ walk }, x) => walk(x),
      shared,
      () => device.exitData(from(shared)),
    );
    expect(shared[0]).toBe(BLOCKS);
  });

  test('runs if its array was shared after the launch', async () => {
    await device.trim();
    const step = ({ device, walk, kept }) => {
      walk((kept.own = device.allocate(Int32Array, 1)));
      return kept.own.share();
    };
    const { result: array } = await terminateIn(step, undefined, openShared);
    expect(await array.at(0)).toBe(BLOCKS);
    device.free(array);
  });

  test('runs if its module has a device variable', async () => {
    const source = `__device__ int total;${WALK}`;
    await device.trim();
    const step = ({ device, queue, registerModule, walk }, source) =>
      walk(device.allocate(Int32Array, 1), queue, registerModule(source).kernel('walk'));
    expect(await terminateIn(step, source)).toMatchObject({ blocks: BLOCKS });
  });

  const OWN = ['its own device array', 'its own array, in a replay'];

  test.each(OWN)('runs if it might write through an address, besides %s', async (name) => {
    await device.trim();
    const exposed = device.allocate(Int32Array, 1);
    expect(exposed.address).toBeGreaterThan(0n);
    const { blocks } = await terminateIn(DROPPED[name], undefined, () => device.free(exposed));
    expect(blocks).toBe(name.includes('replay') ? 2 * BLOCKS : BLOCKS);
  });
});
