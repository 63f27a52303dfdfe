// The benchmark's operations through gpu-offload, answering the same requests as the peers.
import assert from 'node:assert/strict';
import { from, registerModule, to } from 'gpu-offload';
import { median } from '../support/report.js';

const REPLAYED_LAUNCHES = 100;

const valueAt = (index) => (index % 100) + 1;

function filled(array) {
  for (let i = 0; i < array.length; i++) array[i] = valueAt(i);
  return array;
}

export async function startOurs(device, file, mostBytes) {
  const module = registerModule({ file });
  const length = mostBytes / 4;
  const [x, y, z] = Array.from({ length: 3 }, () => filled(new Float32Array(length)));
  const pinned = filled(device.allocatePinned(Float32Array, length));
  const { queue } = device;
  await device.load(module);
  await device.enterData(to(x), to(y), to(z), to(pinned));

  function copies(operation, bytes) {
    const view = (operation.includes('pinned') ? pinned : x).subarray(0, bytes / 4);
    const clause = operation.includes('upload') ? to(view) : from(view);
    return async (count) => {
      for (let i = 0; i < count; i++) await device.update(clause);
    };
  }

  function launches(operation, bytes) {
    const awaited = operation === 'awaited';
    const kernel = module.kernel(awaited ? 'add' : operation);
    const shape = bytes > 0 ? bytes / 4 : { grid: 1, block: 1 };
    return async (count) => {
      if (awaited) for (let i = 0; i < count; i++) await device.launch(kernel, shape, x, y, z);
      else for (let i = 0; i < count; i++) queue.launch(kernel, shape, x, y, z);
      await queue.wait();
    };
  }

  const graph = await device.capture((commands) => {
    const add = module.kernel('add');
    for (let i = 0; i < REPLAYED_LAUNCHES; i++)
      commands.launch(add, { grid: 1, block: 1 }, x, y, z);
  });

  async function replays(count) {
    for (let i = 0; i < count; i++) queue.replay(graph);
    await queue.wait();
  }

  function runOf(operation, bytes) {
    if (operation === 'replay') return replays;
    return (operation.includes('load') ? copies : launches)(operation, bytes);
  }

  /** All are queued before any is read, so the GPU never waits for the host between two events. */
  async function timeByEvents(count) {
    const spin = module.kernel('spin');
    const pairs = Array.from({ length: count }, () => {
      const start = queue.record();
      queue.launch(spin, { grid: 1, block: 1 }, x, y, z);
      return [start, queue.record()];
    });
    await queue.wait();
    return median(pairs.map(([start, end]) => end.elapsedSince(start)));
  }

  async function expectOnDevice(array, expected) {
    await device.update(from(array.fill(0)));
    assert(array.every((value, index) => Math.abs(value - expected(index)) < 1e-5));
  }
  await launches('add', 0)(1);
  await expectOnDevice(z, (index) => (index === 0 ? 3 : valueAt(index)));
  await replays(1);
  await expectOnDevice(z, (index) => (index === 0 ? 3 + 2 * REPLAYED_LAUNCHES : valueAt(index)));
  await launches('saxpy', mostBytes)(1);
  await expectOnDevice(y, (index) => 3 * valueAt(index));
  await launches('orbit', mostBytes)(1);
  await expectOnDevice(y, () => 1);
  await expectOnDevice(pinned, valueAt);

  return {
    name: 'gpu-offload',
    async measure(request) {
      const [operation, bytes, count] = request.split(' ');
      if (operation === 'events') return timeByEvents(Number(count));
      const run = runOf(operation, Number(bytes));
      const start = performance.now();
      await run(Number(count));
      return (performance.now() - start) / Number(count);
    },
  };
}
