import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { attachTool, from, registerModule, release, to, tofrom } from 'gpu-offload';
import { fail } from '../drivers/cuda-stand-in.js';
import { describeEachDevice, needManagedMemory, onRealGpus } from '../support/devices.js';
import { detach, expectError, recordOperations, watchStats } from '../support/expectations.js';
import { createGate, quiesce } from '../support/gates.js';
import {
  Command,
  heapWords,
  Opcode,
  OPCODE_MASK,
  runtimeOf,
  tailOf,
  wordAt,
} from '../support/internals.js';
import { ONE_THREAD, registerKernels } from '../support/kernels.js';

const { add, assign, gather, gate: gateKernel, module } = registerKernels();
const ADD_BASE = '__device__ int base; __global__ void addBase(int* x) { *x += base; }';
const more = registerModule(`
  struct Step { int by; int* x; };
  struct Pair { int first, second; };
  __global__ void byPointer(const Step* step) { *step->x += step->by; }
  __global__ void byValue(Pair pair, int* x) { *x += pair.first * pair.second; }
  __global__ void advance(int** rows) { *rows[0] += 1; rows[0] = rows[1]; }`);

describeEachDevice('a replay', (device) => {
  beforeAll(() => device.load(module));

  async function capture(body) {
    const graph = await device.capture(body);
    onTestFinished(() => graph.close());
    return graph;
  }

  async function upload(view) {
    const array = await device.upload(view);
    onTestFinished(() => device.free(array));
    return array;
  }

  async function present(view) {
    await device.enterData(to(view));
    onTestFinished(() => device.exitData(release(view)));
    return view;
  }

  /** The opcodes that a call adds to the default queue. */
  function opcodesOf(call) {
    const { ring } = runtimeOf(device).submission.queue;
    const opcodes = [];
    let position = tailOf(ring);
    for (call(); position !== tailOf(ring);) {
      const [words, command] = [heapWords(), wordAt(ring, position)];
      opcodes.push(words[command + Command.Head] & OPCODE_MASK);
      position = (position + words[command + Command.Length]) | 0;
    }
    return opcodes.filter((opcode) => opcode !== Opcode.Nothing);
  }

  test('runs what the capture did not, as one command, on a device or any of its queues', async () => {
    const [x, copy] = [await upload(Int32Array.of(0)), await upload(Int32Array.of(0))];
    const grown = watchStats(device);
    const graph = await capture((commands) => {
      for (let i = 0; i < 100; i++) commands.launch(add, 1, 1, 1, x);
      commands.copy(copy, x);
    });
    expect([graph.device, grown().launches, await x.at(0)]).toEqual([device, 0, 0]);
    await device.replay(graph);
    expect(opcodesOf(() => device.queue.replay(graph))).toEqual([Opcode.Replay]);
    await device.queue.wait();
    const queue = device.createQueue();
    queue.replay(graph);
    await queue.close();
    expect([grown().launches, await copy.at(0)]).toEqual([300, 300]);
  });

  test('of nothing does nothing', async () => {
    const empty = await upload(new Int32Array(0));
    const graph = await capture((commands) => {
      commands.launch(add, 0, 0, 1, null);
      commands.fill(empty, 1);
      commands.copy(empty, new Int32Array(0));
      commands.update();
    });
    expect(opcodesOf(() => device.queue.replay(graph))).toEqual([]);
  });

  const PROGRAMS = {
    'fills of every width': ({ bytes, shorts, doubles, longs }, commands) => {
      commands.fill(bytes.subarray(1), 7);
      commands.fill(shorts, -2);
      commands.fill(doubles.subarray(1), 0.1);
      commands.fill(longs, -(2n ** 40n) + 5n);
    },
    'copies that overlap': ({ bytes }, commands) => {
      commands.copy(bytes.subarray(2), bytes.subarray(0, 5));
      commands.copy(bytes.subarray(0, 3), bytes.subarray(1, 4));
    },
    'copies to and from the host': ({ ints, host }, commands) => {
      commands.launch(add, 7, 7, 1, ints);
      commands.copy(host, ints);
      commands.launch(add, 7, 7, 10, ints);
      commands.copy(ints.subarray(4), host.subarray(0, 3));
    },
    updates: ({ mapped }, commands) => {
      commands.update(to(mapped.subarray(0, 2)));
      commands.launch(add, 7, 7, 1, mapped);
      commands.update(from(mapped, { strided: { runs: 3, length: 1, step: 3 } }));
    },
    'clauses that copy, and those that do not': ({ mapped, ints }, commands) => {
      commands.launch(add, 7, 7, 1, tofrom(mapped));
      commands.launch(add, 2, 2, 5, tofrom(mapped.subarray(1, 3), { always: true }));
      commands.launch(assign, 3, 3, to(mapped.subarray(4), { always: true }), ints);
    },
    "a mapping's device copy": ({ mapped, ints }, commands) => {
      commands.fill(device.mapped(mapped).subarray(5), 3);
      commands.launch(add, 7, 7, 1, device.mapped(mapped));
      commands.copy(ints, device.mapped(mapped));
    },
    'pointers behind pointers': ({ mapped, ints }, commands) => {
      commands.launch(gather, ONE_THREAD, [mapped, ints, ints.subarray(3)], ints);
      commands.launch(more.kernel('byPointer'), ONE_THREAD, { by: 3, x: mapped });
    },
    'a list of pointers that the kernel changes': ({ ints }, commands) => {
      commands.launch(more.kernel('advance'), ONE_THREAD, [ints, ints.subarray(1)]);
    },
  };

  /** Runs a program three times, with the host's arrays changed in between, and reads everything. */
  async function resultOf(prepare) {
    const sequence = (Type) =>
      Type.from({ length: 7 }, (_, i) => (Type === BigInt64Array ? BigInt(i) : i));
    const types = {
      bytes: Uint8Array,
      shorts: Int16Array,
      ints: Int32Array,
      doubles: Float64Array,
      longs: BigInt64Array,
    };
    const arrays = {};
    for (const [name, Type] of Object.entries(types)) arrays[name] = await upload(sequence(Type));
    const [host, mapped] = [sequence(Int32Array), await present(sequence(Int32Array))];
    const run = await prepare({ ...arrays, host, mapped });
    for (let round = 0; round < 3; round++) {
      await run();
      for (const view of [host, mapped]) view.forEach((_, i) => (view[i] += 100));
    }
    const reads = [...Object.values(arrays), device.mapped(mapped)].map((array) => array.read());
    return [host, mapped, ...(await Promise.all(reads))];
  }

  test.each(Object.keys(PROGRAMS))(
    'of %s is as if they were issued, with a tool or without',
    async (name) => {
      const program = PROGRAMS[name];
      const issued = await resultOf(
        (arrays) => () => (program(arrays, device.queue), device.queue.wait()),
      );
      const replayed = () =>
        resultOf(async (arrays) => {
          const graph = await capture((commands) => program(arrays, commands));
          return () => device.replay(graph);
        });
      expect(await replayed()).toEqual(issued);
      recordOperations();
      expect(await replayed()).toEqual(issued);
    },
  );

  test('has the scalars, shape and by-value bytes of the capture', async () => {
    const x = await upload(Int32Array.of(0, 0));
    const [shape, pair, bytes] = [
      { grid: 1, block: 1 },
      { first: 2, second: 3 },
      Int32Array.of(4, 5),
    ];
    const capturing = capture((commands) => {
      commands.launch(add, shape, 2, 100, x);
      commands.launch(more.kernel('byValue'), ONE_THREAD, pair, x);
      commands.launch(more.kernel('byValue'), ONE_THREAD, bytes, x);
      [shape.block, pair.first, bytes[0]] = [2, 0, 0];
    });
    await device.replay(await capturing);
    expect([...(await x.read())]).toEqual([126, 0]);
  });

  test('zeroes a new array once, and not at each replay', async () => {
    device.free(await device.upload(Int32Array.of(9)));
    const x = device.allocate(Int32Array, 1);
    const graph = await capture((commands) => commands.launch(add, 1, 1, 1, x));
    await Promise.all([device.replay(graph), device.replay(graph)]);
    expect(await x.at(0)).toBe(2);
    device.free(x);
  });

  test('reaches managed memory', async ({ skip }) => {
    needManagedMemory(device, skip);
    const x = device.allocateManaged(Int32Array, 1);
    const graph = await capture((commands) => commands.launch(add, 1, 1, 4, x));
    await device.replay(graph);
    expect(x[0]).toBe(4);
    device.free(x);
    await expectError(() => device.replay(graph), 'ERR_DETACHED');
  });

  async function parkedQueue() {
    const [queue, gate] = [device.createQueue(), createGate(device)];
    queue.launch(gateKernel, ONE_THREAD, gate.address);
    await gate.reached();
    return { queue, finish: () => quiesce().then(() => (gate.open(), queue.close())) };
  }

  test("follows another queue's upload", async () => {
    const x = await present(Int32Array.of(1));
    const graph = await capture((commands) => commands.launch(add, 1, 1, 1, x));
    const { queue, finish } = await parkedQueue();
    queue.update(to(x.fill(10)));
    await Promise.all([device.replay(graph), finish()]);
    expect(await device.mapped(x).at(0)).toBe(11);
  });

  test("precedes another queue's download", async () => {
    const x = await present(Int32Array.of(1));
    const graph = await capture((commands) => commands.launch(add, 1, 1, 1, x));
    const { queue, finish } = await parkedQueue();
    queue.replay(graph);
    await Promise.all([device.update(from(x)), finish()]);
    expect(x[0]).toBe(2);
  });

  test("that copies a mapping follows another queue's kernel", async () => {
    const [x, copy] = [await present(Int32Array.of(1)), await upload(Int32Array.of(0))];
    const graph = await capture((commands) => {
      commands.copy(copy, device.mapped(x));
      commands.launch(add, 1, 1, 0, x);
    });
    const { queue, finish } = await parkedQueue();
    queue.launch(add, 1, 1, 1, x);
    await Promise.all([device.replay(graph), finish()]);
    expect(await copy.at(0)).toBe(2);
  });

  test("keeps its host copies in order with another queue's", async () => {
    const [source, target] = [await upload(Int32Array.of(5)), await upload(Int32Array.of(0))];
    const host = Int32Array.of(1);
    const graph = await capture((commands) => commands.copy(target, host));
    const { queue, finish } = await parkedQueue();
    queue.copy(host, source);
    await Promise.all([device.replay(graph), finish()]);
    expect(await target.at(0)).toBe(5);
  });

  test('of new arrays does not wait for the default queue', async () => {
    const [gate, queue, x] = [
      createGate(device),
      device.createQueue(),
      device.allocate(Int32Array, 1),
    ];
    device.queue.launch(gateKernel, ONE_THREAD, gate.address);
    queue.replay(await capture((commands) => commands.launch(gather, ONE_THREAD, [x, x, x], x)));
    await Promise.all([queue.close(), gate.reached()]);
    expect(gate.isHolding).toBe(true);
    device.free(x);
  });

  test('goes on without a global whose mapping was dropped', async () => {
    const [x, base, own] = [
      await upload(Int32Array.of(0)),
      Int32Array.of(5),
      registerModule(ADD_BASE),
    ];
    onTestFinished(() => own.unregister());
    own.global('base', base);
    const graph = await capture((commands) =>
      commands.launch(own.kernel('addBase'), ONE_THREAD, x),
    );
    const operations = [];
    const tool = attachTool({ end: (operation) => operations.push(operation) });
    await device.update(to(base));
    tool.detach();
    const [{ memoryId: block }] = operations;
    await device.replay(graph);
    detach(base);
    await expectError(() => device.update(to(base)), 'ERR_DETACHED');
    await device.trim();
    // The block's record is free by now, or is something else, so a replay must not write to it.
    const recordNow = () => heapWords().slice(block, block + 16);
    const before = recordNow();
    await device.replay(graph);
    expect([recordNow(), await x.at(0)]).toEqual([before, 10]);
  });

  test('is refused once a view that it copies has grown', async () => {
    const host = new Int32Array(new SharedArrayBuffer(4, { maxByteLength: 8 }));
    const x = await upload(Int32Array.of(0));
    const graph = await capture((commands) => commands.copy(x, host));
    host.buffer.grow(8);
    await expectError(() => device.replay(graph), 'ERR_STALE_HANDLE', /has grown/);
  });

  test('follows the upload of a global that was bound after the capture', async () => {
    const [x, base] = [await upload(Int32Array.of(0)), Int32Array.of(1)];
    const late = registerModule(ADD_BASE);
    onTestFinished(() => late.unregister());
    const graph = await capture((commands) =>
      commands.launch(late.kernel('addBase'), ONE_THREAD, x),
    );
    late.global('base', base);
    await device.load(late);
    const { queue, finish } = await parkedQueue();
    queue.update(to(base.fill(7)));
    await Promise.all([device.replay(graph), finish()]);
    expect(await x.at(0)).toBe(7);
  });

  test('skips only the commands that need poisoned data, and heals what it overwrites', async ({
    skip,
  }) => {
    skip(onRealGpus, 'a real GPU has no failure that it survives');
    const [bad, tainted, clean] = await Promise.all([1, 2, 3].map((n) => upload(Int32Array.of(n))));
    const graph = await capture((commands) => {
      commands.launch(assign, 1, 1, bad, tainted);
      commands.launch(add, 1, 1, 1, clean);
      commands.fill(bad, 8);
    });
    if (device.kind !== 'cpu') fail('cuLaunchKernel');
    const { code } = await device
      .launch(module.kernel('fail'), ONE_THREAD, bad)
      .catch((error) => error);
    await expectError(() => device.replay(graph), code);
    await expectError(() => tainted.read(), code);
    expect([await clean.at(0), await bad.at(0)]).toEqual([4, 8]);
  });
});
