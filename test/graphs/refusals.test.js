import { afterAll, beforeAll, expect, test } from 'vitest';
import { alloc, from, registerModule, release, to } from 'gpu-offload';
import { describeEachDevice, partnerOf } from '../support/devices.js';
import { detach, expectError } from '../support/expectations.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';
import { recordCounts } from '../support/leaks.js';

const { add, gather, module } = registerKernels();
const INVALID = 'ERR_INVALID_ARGUMENT';

describeEachDevice('a capture', (device) => {
  const whole = new Int32Array(4);
  const [present, absent] = [whole.subarray(0, 2), new Int32Array(2)];
  let array, foreign, freed;

  beforeAll(async () => {
    await Promise.all([device.load(module), device.enterData(to(present))]);
    [array, freed] = [device.allocate(Int32Array, 2), device.allocate(Int32Array, 2)];
    foreign = partnerOf(device).allocate(Int32Array, 2);
    device.free(freed);
  });
  afterAll(() => {
    for (const each of [array, foreign]) each[Symbol.dispose]();
    return device.exitData(release(present));
  });

  const detached = () => {
    const view = new Int32Array(2);
    detach(view);
    return view;
  };

  /** A good command comes first, so that there is something to let go of. */
  async function expectRefusal(rest, code, message) {
    const before = [await recordCounts(device), device.mappings(), device.stats()];
    const body = (commands) => {
      commands.launch(gather, ONE_THREAD, [present, array, array], array);
      return rest(commands);
    };
    await expectError(() => device.capture(body), code, message);
    expect([await recordCounts(device), device.mappings(), device.stats()]).toEqual(before);
  }

  test.each([
    [
      'absent data',
      (c) => c.launch(add, 2, 2, 1, absent),
      'ERR_NOT_PRESENT',
      'launch of add.*Map it first',
    ],
    [
      'an absent clause',
      (c) => c.launch(add, 2, 2, 1, alloc(absent)),
      'ERR_NOT_PRESENT',
      'launch of add',
    ],
    [
      'absent data in a list',
      (c) => c.launch(gather, 1, [absent], array),
      'ERR_NOT_PRESENT',
      'launch of gather',
    ],
    [
      'an update of absent data',
      (c) => c.update(to(present), from(absent)),
      'ERR_NOT_PRESENT',
      'update',
    ],
    [
      'partly present data',
      (c) => c.launch(add, 4, 4, 1, whole),
      'ERR_PARTIAL_OVERLAP',
      'launch of add',
    ],
    [
      "another device's argument",
      (c) => c.launch(add, 2, 2, 1, foreign),
      INVALID,
      'launch of add.*an array on',
    ],
    ['a copy to another device', (c) => c.copy(foreign, array), INVALID, 'copy.*an array on'],
    ["a fill of another device's array", (c) => c.fill(foreign, 1), INVALID, 'fill.*an array on'],
    ['a freed array', (c) => c.fill(freed, 1), 'ERR_STALE_HANDLE', 'fill.*already freed'],
    ['a detached view', (c) => c.copy(detached(), array), 'ERR_DETACHED', 'copy'],
    [
      'a wrong argument',
      (c) => c.launch(add, 2, 'two', 1, array),
      INVALID,
      'launch of add.*Argument 1',
    ],
    [
      'a block that is too large',
      (c) => c.launch(add, { grid: 1, block: 4096 }, 2, 1, array),
      INVALID,
      'launch of add',
    ],
    ['a wrong fill', (c) => c.fill(array, 0.5), INVALID, 'fill'],
    ['a copy of two lengths', (c) => c.copy(whole, array), INVALID, 'copy.*same byte length'],
    ['a wrong clause', (c) => c.update(alloc(present)), INVALID, 'update'],
    ['what is no kernel', (c) => c.launch('add', 2), INVALID, 'launch.*a kernel from'],
    [
      'an unknown kernel',
      (c) => c.launch(registerKernels().module.kernel('sub'), 2),
      'ERR_SYMBOL_NOT_FOUND',
      'launch of sub',
    ],
  ])('refuses %s, names the command, and holds nothing', (_, rest, code, message) =>
    expectRefusal(rest, code, new RegExp(`^In command 2 of this capture \\(${message}`)),
  );

  test('refuses an async body, and its later commands', async () => {
    let late;
    const rest = async (commands) => {
      late = commands;
      await null;
      commands.fill(array, 1);
    };
    await expectRefusal(rest, INVALID, /must not be async.*after command 1 \(launch of gather\)/);
    await expectError(() => late.fill(array, 1), INVALID, /after its capture's body has returned/);
  });

  test("passes on its body's own error, and holds no module", async () => {
    const [mistake, before] = [new Error('mine'), await recordCounts(device)];
    const own = registerModule('__global__ void never() {}');
    const body = (commands) => {
      commands.launch(own.kernel('never'), 1);
      own.unregister();
      throw mistake;
    };
    await expect(device.capture(body)).rejects.toBe(mistake);
    expect(await recordCounts(device)).toEqual(before);
    await expectError(() => device.capture([]), INVALID, /must be a function/);
  });

  const repeat = (count, call) => (commands) => {
    for (let i = 0; i < count; i++) call(commands);
  };

  test('takes 65,536 commands and no more', async () => {
    const fill = (commands) => commands.fill(array, 1);
    (await device.capture(repeat(65536, fill))).close();
    await expectRefusal(repeat(65536, fill), INVALID, /command 65537.*at most 65536 commands/);
  });

  test('takes 4,096 host copies and no more', async () => {
    const [counter, host] = [device.allocate(Int32Array, 1), new Int32Array(1)];
    const step = (commands) => (
      commands.launch(add, ONE_THREAD, 1, 1, counter),
      commands.copy(host, counter)
    );
    if (device.kind === 'cpu') {
      const graph = await device.capture(repeat(4096, step));
      await Promise.all([1, 2, 3, 4].map(() => device.replay(graph)));
      expect(host[0]).toBe(4 * 4096);
      graph.close();
    }
    await expectRefusal(repeat(4097, step), INVALID, /at most 4096 copies to or from the host/);
    device.free(counter);
  });

  test('gives a graph that only its own device replays, until it is closed', async () => {
    const capturing = device.capture((commands) => commands.fill(array, 1));
    await expectError(
      () => device.replay(capturing),
      INVALID,
      /from await device.capture.*a Promise/,
    );
    const graph = await capturing;
    await expectError(() => partnerOf(device).replay(graph), INVALID, /was captured on/);
    graph.close();
    graph.close();
    await expectError(() => device.replay(graph), 'ERR_STALE_HANDLE', /was closed/);
    await expectError(() => device.queue.replay(graph), 'ERR_STALE_HANDLE', /was closed/);
  });
});
