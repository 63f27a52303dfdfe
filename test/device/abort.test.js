import { getEventListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { from, getDevice, registerModule, release, to } from 'gpu-offload';
import { describeEachDevice, onRealGpus, partnerOf } from '../support/devices.js';
import { collectUntil, expectError, recordWarnings, watchStats } from '../support/expectations.js';
import { createCounter, createGate, quiesce, until } from '../support/gates.js';
import { ONE_THREAD, registerKernels, WALK } from '../support/kernels.js';

const kernels = registerKernels();
const REASON = new Error('the client left');

function abortable(device) {
  const controller = new AbortController();
  const queue = device.createQueue({ signal: controller.signal });
  onTestFinished(() => queue[Symbol.asyncDispose]());
  return { queue, abort: () => controller.abort(REASON), signal: controller.signal };
}

/** A queue that starts nothing more until `abort`, after which it goes on. */
async function held(device) {
  const { queue, abort } = abortable(device);
  const gate = createGate(device);
  queue.launch(kernels.gate, ONE_THREAD, gate.address);
  // A GPU has one more command than the one that it runs.
  queue.launch(kernels.nothing, ONE_THREAD);
  await gate.reached();
  return { queue, abort: () => (abort(), gate.open()) };
}

async function expectAbort(call) {
  const error = await expectError(call, 'ABORT_ERR', /signal has aborted/);
  expect([error.name, error.cause]).toEqual(['AbortError', REASON]);
}

const expectPoisoned = (call) => expectError(call, 'ABORT_ERR', /never finished/);

describeEachDevice('an aborted queue', (device) => {
  beforeAll(() => device.load(kernels.module));
  const ints = (...values) => device.upload(Int32Array.from(values));

  test('is an ordinary queue until then', async () => {
    const [{ queue }, x] = [abortable(device), Int32Array.of(1)];
    for (let i = 0; i < 10; i++) queue.launch(kernels.add, 1, 1, 1, x);
    await queue.wait();
    expect(x[0]).toBe(11);
  });

  test('skips what has not started, and poisons only what that was to write', async () => {
    const [read, written, filled, copied] = await Promise.all([1, 2, 3, 4].map((n) => ints(n)));
    const [{ queue, abort }, host] = [await held(device), Int32Array.of(5)];
    queue.launch(kernels.assign, 1, 1, read, written);
    queue.fill(filled, 9);
    queue.copy(copied, read);
    queue.copy(host, read);
    const waited = queue.wait();
    abort();
    await expectAbort(() => waited);
    expect([host[0], await read.at(0)]).toEqual([5, 1]);
    for (const array of [written, filled, copied]) await expectPoisoned(() => array.read());
    await expectPoisoned(() => device.launch(kernels.assign, 1, 1, written, host));
    await device.fill(written, 7);
    expect(await written.at(0)).toBe(7);
    for (const array of [read, written, filled, copied]) device.free(array);
  });

  test('still runs its releases, and leaves the pool fit for others', async () => {
    const warnings = recordWarnings();
    const [{ queue, abort }, grown] = [await held(device), watchStats(device)];
    const [x, y] = [Int32Array.of(1), Int32Array.of(1)];
    queue.enterData(to(x));
    queue.launch(kernels.assign, 1, 1, x, y);
    queue.exitData(from(x));
    abort();
    await queue.close();
    expect(grown()).toMatchObject({ mappings: 0, liveBytes: 0 });
    await device.launch(kernels.assign, 1, 1, Int32Array.of(3), y);
    expect([y[0], warnings]).toEqual([3, []]);
  });

  test('still zeroes a new array that it was the first to read', async () => {
    const { queue, abort } = await held(device);
    const fresh = device.allocate(Int32Array, 1);
    queue.launch(kernels.assign, 1, 1, fresh, new Int32Array(1));
    abort();
    expect(await fresh.at(0)).toBe(0);
    device.free(fresh);
  });

  test('poisons the far end of a copy to another device', async () => {
    const far = partnerOf(device);
    const [source, target] = [await ints(1), await far.upload(Int32Array.of(2))];
    const { queue, abort } = await held(device);
    queue.copy(target, source);
    abort();
    await expectPoisoned(() => target.read());
    device.free(source);
    far.free(target);
  });

  test('fails every later call and wait, and then closes', async () => {
    const [{ queue, abort }, array] = [await held(device), await ints(1)];
    const graph = await device.capture((commands) => commands.fill(array, 2));
    const [x, event] = [Int32Array.of(1), device.queue.record()];
    abort();
    const grown = watchStats(device);
    for (const call of [
      () => queue.enterData(to(x)),
      () => queue.exitData(from(x)),
      () => queue.update(to(x)),
      () => queue.launch(kernels.add, 1, 1, 1, array),
      () => queue.copy(x, array),
      () => queue.fill(array, 3),
      () => queue.replay(graph),
      () => queue.record(),
      () => queue.after(event),
      () => queue.wait(),
      () => queue.waitSync(),
      () => queue.wait(),
    ]) {
      await expectAbort(call);
    }
    expect(Object.values(grown()).filter(Boolean)).toEqual([]);
    await queue.close();
    expect(await array.at(0)).toBe(1);
    graph.close();
    device.free(array);
  });

  test('releases, in a later exitData, what it entered itself and nothing else', async () => {
    const [{ queue, abort }, own, other] = [abortable(device), Int32Array.of(1), Int32Array.of(1)];
    await device.enterData(to(other));
    queue.enterData(to(own), to(other));
    queue.exitData(release(other));
    queue.launch(kernels.add, 1, 1, 1, own);
    await queue.wait();
    abort();
    await expectAbort(() => queue.exitData(from(own), from(other, { delete: true })));
    expect([device.isPresent(own), device.isPresent(other), own[0]]).toEqual([false, true, 1]);
    await device.exitData(release(other));
  });

  test('fails the events that it had not passed', async () => {
    const { queue, abort } = await held(device);
    const late = queue.record();
    queue.launch(kernels.nothing, ONE_THREAD);
    const later = queue.record();
    const waited = later.wait();
    abort();
    await expectAbort(() => waited);
    await expectAbort(() => later.wait());
    await expectAbort(() => later.elapsedSince(late));
  });

  test('keeps an event that it had passed', async () => {
    const { queue, abort } = abortable(device);
    const event = queue.record();
    await event.wait();
    abort();
    await event.wait();
    expect(event.elapsedSince(event)).toBe(0);
  });

  test('gives up without waiting for another queue, which keeps its order', async () => {
    const [{ queue, abort }, other, gate] = [
      abortable(device),
      device.createQueue(),
      createGate(device),
    ];
    const x = Int32Array.of(1);
    await device.enterData(to(x));
    other.launch(kernels.gate, ONE_THREAD, gate.address);
    other.launch(kernels.add, 1, 1, 1, x);
    // The next download waits only for this one, and counts on it to have waited for the kernel.
    queue.update(from(x));
    const exited = device.exitData(from(x));
    const waited = queue.wait();
    await gate.reached();
    abort();
    await expectAbort(() => waited);
    await expectAbort(() => queue.waitSync());
    await queue.close();
    await quiesce();
    gate.open();
    await Promise.all([exited, other.close()]);
    expect(x[0]).toBe(2);
  });

  test.each(['here', 'on another device'])(
    'that gives up early still comes before later work on its outputs %s',
    async (place) => {
      const [{ queue, abort }, other, gate] = [
        abortable(device),
        device.createQueue(),
        createGate(device),
      ];
      const owner = place === 'here' ? device : partnerOf(device);
      const [source, stale, refilled] = await Promise.all(
        [device, owner, owner].map((each) => each.upload(Int32Array.of(1))),
      );
      const [third, host] = [owner.createQueue(), new Int32Array(1)];
      other.launch(kernels.gate, ONE_THREAD, gate.address);
      queue.after(other.record());
      for (const target of [stale, refilled]) queue.copy(target, source);
      await gate.reached();
      abort();
      const reused = expectAbort(() => queue.wait()).then(() => {
        third.fill(refilled, 8);
        third.copy(host, stale);
        return expectPoisoned(() => third.close());
      });
      for (let turn = 0; turn < 3; turn++) await quiesce().then(nextTurn);
      gate.open();
      await Promise.all([reused, other.close()]);
      expect(await refilled.at(0)).toBe(8);
      for (const array of [source, stale, refilled]) array[Symbol.dispose]();
    },
  );

  test('does not give up while a command of its own still runs', async () => {
    const [{ queue, abort }, gate] = [abortable(device), createGate(device)];
    queue.launch(kernels.gate, ONE_THREAD, gate.address);
    await gate.reached();
    let isOver = false;
    const waited = queue.wait().finally(() => (isOver = true));
    abort();
    // A notification would reach the event loop within these turns.
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    expect(isOver).toBe(false);
    gate.open();
    await expectAbort(() => waited);
  });

  test('skips a replay, and poisons all that it was to write', async () => {
    const [read, first, second] = await Promise.all([ints(1), ints(2), ints(3)]);
    const graph = await device.capture((commands) => {
      commands.launch(kernels.assign, 1, 1, read, first);
      commands.fill(second, 4);
    });
    const { queue, abort } = await held(device);
    queue.replay(graph);
    abort();
    await expectAbort(() => queue.wait());
    for (const array of [first, second]) await expectPoisoned(() => array.read());
    expect(await read.at(0)).toBe(1);
    graph.close();
    for (const array of [read, first, second]) device.free(array);
  });

  test('warns if it was cut short while it closed, since close succeeds', async () => {
    const [{ queue, abort }, warnings] = [await held(device), recordWarnings()];
    const closed = queue.close();
    abort();
    await closed;
    expect(warnings).toEqual([
      { code: 'ABORT_ERR', message: expect.stringMatching(/as it closed/) },
    ]);
  });

  test('runs nothing if its signal had already aborted', async () => {
    const [queue, x] = [
      device.createQueue({ signal: AbortSignal.abort(REASON) }),
      Int32Array.of(1),
    ];
    await expectAbort(() => queue.launch(kernels.add, 1, 1, 1, x));
    await expectAbort(() => queue.wait());
    await queue.close();
    expect(x[0]).toBe(1);
  });

  test('leaves its place to a queue that runs', async () => {
    const { queue, abort } = await held(device);
    abort();
    await queue.close();
    for (let round = 0; round < 8; round++) {
      const [next, x] = [device.createQueue(), Int32Array.of(1)];
      next.launch(kernels.add, 1, 1, 1, x);
      await next.close();
      expect(x[0]).toBe(2);
    }
  });
});

describe.skipIf(onRealGpus)('an abort on the CPU device', () => {
  const device = getDevice('cpu');
  const BLOCKS = 10_000;

  /** Aborts once the kernel has started. Returns how many of its blocks ran, and its output. */
  async function abortMidway(walk, issue = (queue, ...launch) => queue.launch(...launch)) {
    await device.load(walk.module);
    const [{ queue, abort }, gate, counter] = [
      abortable(device),
      createGate(device),
      createCounter(device),
    ];
    const output = device.allocate(Int32Array, 1);
    onTestFinished(() => device.free(output));
    await issue(queue, walk, { grid: BLOCKS, block: 1 }, gate.address, counter.address, output);
    await gate.reached();
    abort();
    gate.open();
    await expectAbort(() => queue.wait());
    return { blocks: counter.read(), output };
  }

  async function expectStopped(...how) {
    const { blocks, output } = await abortMidway(...how);
    expect(blocks).toBeLessThanOrEqual(device.properties.multiprocessors);
    await expectPoisoned(() => output.read());
  }

  async function expectFinished(walk) {
    const { blocks, output } = await abortMidway(walk);
    expect([blocks, await output.at(0)]).toEqual([BLOCKS, BLOCKS]);
  }

  const walkBeside = (declaration) => registerModule(declaration + WALK).kernel('walk');

  test('stops a running kernel between blocks, and poisons its output', () =>
    expectStopped(kernels.walk));

  test('stops a kernel inside a replay', () =>
    expectStopped(kernels.walk, async (queue, ...launch) => {
      const graph = await device.capture((commands) => commands.launch(...launch));
      queue.replay(graph);
      graph.close();
    }));

  test('stops a kernel whose module has only constants', () =>
    expectStopped(
      walkBeside(
        '__constant__ int table[2]; struct A { static constexpr int n = 1; static __device__ int f() { return n; } };',
      ),
    ));

  test.each([
    '__device__ int total;',
    'extern "C" __device__ int total = 0;',
    'template <class T> __device__ T total; __global__ void use() { total<int>++; }',
    '__global__ void use(int* x) { static int total; *x = total++; }',
  ])('lets a kernel finish if it might leave a variable half written: %s', (declaration) =>
    expectFinished(walkBeside(declaration)),
  );

  test('lets a kernel finish for as long as it might write through an address', async () => {
    const array = device.allocate(Int32Array, 1);
    expect(array.address).toBeGreaterThan(0n);
    await expectFinished(kernels.walk);
    device.free(array);
    await expectStopped(kernels.walk);
  });

  test('does not hide an earlier fault', async () => {
    const { queue, abort } = abortable(device);
    queue.launch(kernels.fail, ONE_THREAD, null);
    await quiesce();
    abort();
    await expectError(() => queue.wait(), 'ERR_KERNEL_FAULT');
    await expectAbort(() => queue.wait());
  });
});

describe("a queue's signal", () => {
  const device = getDevice(onRealGpus ? 'gpu' : 'cpu');
  const listenersOf = (signal) => getEventListeners(signal, 'abort').length;

  test('can be a timeout', async () => {
    const [other, gate] = [device.createQueue(), createGate(device)];
    other.launch(kernels.gate, ONE_THREAD, gate.address);
    const event = other.record();
    const queue = device.createQueue({ signal: AbortSignal.timeout(1) });
    queue.after(event);
    const { cause } = await expectError(() => queue.wait(), 'ABORT_ERR');
    expect(cause.name).toBe('TimeoutError');
    gate.open();
    await Promise.all([queue.close(), other.close()]);
  });

  test('has one listener for any number of queues, and none once they are gone', async () => {
    const { signal } = new AbortController();
    const open = () => {
      const queue = device.createQueue({ signal });
      queue.record();
      return queue;
    };
    const queues = Array.from({ length: 12 }, open);
    expect(listenersOf(signal)).toBe(1);
    await Promise.all(queues.map((queue) => queue.close()));
    await until(() => listenersOf(signal) === 0);
    open();
    await collectUntil(() => listenersOf(signal) === 0);
  });

  test('is heard whatever its earlier listeners do', async () => {
    const [controller, gate, array] = [
      new AbortController(),
      createGate(device),
      device.allocate(Int32Array, 1),
    ];
    controller.signal.addEventListener('abort', (event) => event.stopImmediatePropagation());
    const queue = device.createQueue({ signal: controller.signal });
    queue.launch(kernels.gate, ONE_THREAD, gate.address);
    for (const value of [1, 2]) queue.fill(array, value);
    controller.abort();
    gate.open();
    await quiesce();
    await expectPoisoned(() => array.read());
    await queue.close();
    device.free(array);
  });

  test.each([
    [{ signal: new AbortController() }, /must be an AbortSignal.*an AbortController\.$/],
    [{ signal: null }, /must be an AbortSignal/],
    [{ timeout: 5 }, /cannot include "timeout"/],
    ['fast', /must be a plain object/],
  ])('is refused in %o', (options, message) =>
    expectError(() => device.createQueue(options), 'ERR_INVALID_ARGUMENT', message),
  );
});
