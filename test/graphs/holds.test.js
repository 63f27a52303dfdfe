import { beforeAll, expect, test } from 'vitest';
import { from, openShared, registerModule, release, to } from 'gpu-offload';
import { threadForTest } from '../support/actors.js';
import { describeEachDevice } from '../support/devices.js';
import { collectUntil, detach, expectError, watchStats } from '../support/expectations.js';
import { createGate, quiesce } from '../support/gates.js';
import { ONE_THREAD, registerKernels, sharedInts } from '../support/kernels.js';

const { add, assign, gather, gate: gateKernel, module } = registerKernels();
const NOTHING_LEFT = { mappings: 0, liveBytes: 0, loadedModules: 0 };
const BUMP = '__device__ int base; __global__ void addBase(int* x) { *x += base; }';

describeEachDevice('a graph', (device) => {
  beforeAll(() => device.load(module));

  test('keeps a freed array from the pool until it is closed', async () => {
    const [grown, result] = [watchStats(device), new Int32Array(1)];
    const array = await device.upload(Int32Array.of(5));
    const shared = array.share();
    const graph = await device.capture((commands) => {
      commands.launch(add, 1, 1, 1, array);
      commands.copy(result, array);
      device.free(array);
    });
    await expectError(() => array.read(), 'ERR_STALE_HANDLE');
    await expectError(() => openShared(shared), 'ERR_STALE_HANDLE');
    await device.trim();
    const other = await device.upload(Int32Array.of(100));
    await device.replay(graph);
    expect([result[0], await other.at(0)]).toEqual([6, 100]);
    device.free(other);
    graph.close();
    expect(grown()).toMatchObject(NOTHING_LEFT);
  });

  test('holds a mapping once, and copies nothing back when it is closed', async () => {
    const [grown, x] = [watchStats(device), Int32Array.of(1, 2)];
    void device.enterData(to(x));
    const graph = await device.capture((commands) => {
      commands.launch(add, 2, 2, 1, x);
      commands.launch(assign, 1, 1, x.subarray(1), device.mapped(x));
    });
    await device.exitData(from(x, { delete: true }));
    expect(device.mappings()).toMatchObject([{ dynamicCount: 0, holdCount: 1 }]);
    await device.replay(graph);
    expect([...(await device.mapped(x).read())]).toEqual([3, 3]);
    graph[Symbol.dispose]();
    expect([grown(), [...x]]).toMatchObject([NOTHING_LEFT, [1, 2]]);
  });

  test('keeps an unregistered module, with its globals', async () => {
    const [grown, x, own] = [
      watchStats(device),
      device.allocate(Int32Array, 1),
      registerModule(BUMP),
    ];
    own.global('base', Int32Array.of(3));
    const capturing = device.capture((commands) =>
      commands.launch(own.kernel('addBase'), ONE_THREAD, x),
    );
    own.unregister();
    const graph = await capturing;
    await device.replay(graph);
    expect(await x.at(0)).toBe(3);
    device.free(x);
    graph.close();
    expect(grown()).toMatchObject(NOTHING_LEFT);
  });

  test('keeps the module of a global that it only copies', async () => {
    const [grown, own, base] = [watchStats(device), registerModule(BUMP), Int32Array.of(3)];
    own.global('base', base);
    await device.load(own);
    const graph = await device.capture((commands) => commands.update(from(base)));
    own.unregister();
    base[0] = 0;
    await device.replay(graph);
    graph.close();
    expect([base[0], grown()]).toMatchObject([3, NOTHING_LEFT]);
  });

  test("is stale once another thread's global that it copies has gone", async () => {
    const [worker, base] = [threadForTest(device), sharedInts(1)];
    const bind = ({ device, registerModule }, source, base) => {
      const own = registerModule(source);
      own.global('base', base);
      return device.load(own);
    };
    await worker.run(bind, BUMP, base);
    const graph = await device.capture((commands) => commands.update(from(base)));
    await worker.end();
    await expectError(() => device.replay(graph), 'ERR_STALE_HANDLE', /mapping of .* was dropped/);
    graph.close();
  });

  test('lets go only after the replays already queued', async () => {
    const [grown, gate, result] = [watchStats(device), createGate(device), new Int32Array(1)];
    const [array, queue] = [await device.upload(Int32Array.of(5)), device.createQueue()];
    const graph = await device.capture((commands) => {
      commands.launch(gather, ONE_THREAD, [array, array, array], array);
      commands.copy(result, array);
    });
    queue.launch(gateKernel, ONE_THREAD, gate.address);
    queue.replay(graph);
    graph.close();
    device.free(array);
    const others = [0, 1, 2].map(() => device.allocate(Int32Array, 1));
    const filled = others.map((other) => device.fill(other, -1));
    await gate.reached();
    await quiesce();
    gate.open();
    await Promise.all([queue.close(), ...filled]);
    expect(result[0]).toBe(15);
    for (const other of others) device.free(other);
    expect(grown()).toMatchObject(NOTHING_LEFT);
  });

  test('runs a replay that was deferred when it was closed', async () => {
    const [x, own] = [device.allocate(Int32Array, 1), registerModule(BUMP)];
    const graph = await device.capture((commands) => commands.launch(add, 1, 1, 1, x));
    const calls = [device.load(own), device.replay(graph)];
    graph.close();
    await Promise.all(calls);
    expect(await x.at(0)).toBe(1);
    own.unregister();
    device.free(x);
  });

  test('lets go when it is collected', async () => {
    const [grown, x] = [watchStats(device), Int32Array.of(1)];
    await device.region([to(x)], async () => {
      await device.capture((commands) => commands.launch(gather, ONE_THREAD, [x, x, x], x));
    });
    await collectUntil(() => grown().liveBytes === 0);
    expect(grown()).toMatchObject(NOTHING_LEFT);
  });

  test('lets go when its thread ends, after the replays that others can see', async () => {
    const [worker, gate, x] = [threadForTest(device), createGate(device), sharedInts(1)];
    const grown = watchStats(device);
    await device.enterData(to(x));
    await worker.run(
      async ({ device, queue, kernels, park, kept }, x, address) => {
        const own = await device.upload(Int32Array.of(4));
        kept.graph = await device.capture((commands) => {
          commands.launch(kernels.add, 1, 1, 1, own);
          commands.launch(kernels.assign, 1, 1, own, x);
        });
        park(address);
        queue.replay(kept.graph);
      },
      x,
      gate.address,
    );
    await worker.end();
    gate.open();
    await device.exitData(from(x));
    expect([x[0], grown()]).toMatchObject([5, NOTHING_LEFT]);
  });

  test('refuses a replay, whole, if a view that it copies is detached', async () => {
    const [array, host] = [device.allocate(Int32Array, 1), new Int32Array(1)];
    const graph = await device.capture((commands) => {
      commands.launch(add, 1, 1, 1, array);
      commands.copy(host, array);
    });
    detach(host);
    await expectError(() => device.replay(graph), 'ERR_DETACHED');
    expect(await array.at(0)).toBe(0);
    graph.close();
    device.free(array);
  });

  test('is stale after a shutdown, which runs its queued replays, and still closes', async () => {
    const x = Int32Array.of(1);
    await device.enterData(to(x));
    const graph = await device.capture((commands) => {
      commands.launch(add, 1, 1, 1, x);
      commands.update(from(x));
    });
    device.queue.replay(graph);
    await device.shutdown();
    expect(x[0]).toBe(2);
    await expectError(() => device.replay(graph), 'ERR_STALE_HANDLE', /before a shutdown/);
    await device.enterData(to(x));
    await expectError(() => device.queue.replay(graph), 'ERR_STALE_HANDLE', /before a shutdown/);
    graph.close();
    expect(device.mappings()).toMatchObject([{ dynamicCount: 1, holdCount: 0 }]);
    await device.exitData(release(x));
  });
});
