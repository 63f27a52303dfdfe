import { expect, onTestFinished, test } from 'vitest';
import { from, OffloadError, openShared, registerModule, to, tofrom } from 'gpu-offload';
import { addon } from '../support/internals.js';
import { fail, live, reset } from '../drivers/cuda-stand-in.js';
import {
  describeEachDevice,
  describeOnStandIn,
  needManagedMemory,
  partnerOf,
} from '../support/devices.js';
import { ONE_THREAD } from '../support/kernels.js';

const SOURCE = `
  __device__ int step;
  __global__ void advance(int* x) { *x += step; }
  struct Rows { int** rows; };
  __global__ void advanceBoth(const Rows* job) { *job->rows[0] += step, *job->rows[1] += step; }`;
const IDLE = { mappings: 0, liveBytes: 0, pinnedBytes: 0, loadedModules: 0 };

/** Uses the whole API, and cleans up as a careful user would. */
async function program(device) {
  const undo = [];
  const own = (memory, on = device) => (undo.push(() => on.free(memory)), memory);
  try {
    const module = registerModule(SOURCE);
    undo.push(() => module.unregister());
    module.global('step', Int32Array.of(1));
    const [advance, advanceBoth] = [module.kernel('advance'), module.kernel('advanceBoth')];
    await device.load(module);

    const pinned = own(device.allocatePinned(Int32Array, 1));
    const managed = own(device.allocateManaged(Int32Array, 1));
    const [x, large] = [new Int32Array(4096), new Float64Array(1 << 18)];
    device.pin(x);
    undo.push(() => device.unpin(x));
    await device.launch(advance, ONE_THREAD, pinned);
    await device.launch(advance, ONE_THREAD, managed);

    const queue = device.createQueue();
    undo.push(() => queue.close());
    await device.region([tofrom(x), from(large)], async () => {
      const start = queue.record();
      queue.launch(advance, ONE_THREAD, x);
      queue.fill(device.mapped(large), 0.5);
      const end = queue.record();
      device.queue.after(end);
      await queue.wait();
      end.elapsedSince(start);
      await device.update(to(x.subarray(1), { strided: { runs: 2, length: 1, step: 2 } }));
    });

    const partner = partnerOf(device);
    const [here, there] = [
      own(device.allocate(Int32Array, 2)),
      own(partner.allocate(Int32Array, 2), partner),
    ];
    const linked = Int32Array.of(7, 7);
    device.associate(linked, here);
    undo.push(() => device.disassociate(linked));
    await device.update(to(linked));
    await device.copy(here.subarray(1), here.subarray(0, 1));
    await device.copy(there, here);

    const uploaded = await device.upload(Int32Array.of(2, 3), { name: 'shared' });
    undo.push(() => uploaded[Symbol.dispose]());
    const opened = own(openShared(uploaded.subarray(1).share()));
    device.free(uploaded);
    const nested = Int32Array.of(8);
    await device.launch(advanceBoth, ONE_THREAD, { rows: [opened, nested] });
    const graph = await device.capture((commands) => {
      commands.fill(here.subarray(0, 1), 5);
      commands.launch(advance, ONE_THREAD, here);
      commands.copy(here.subarray(1), here.subarray(0, 1));
    });
    undo.push(() => graph.close());
    await device.replay(graph);

    const last = await opened.view(Uint8Array).at(0);
    const arrays = [...(await there.read()), ...(await here.read())];
    return [pinned[0], managed[0], x[0], large.at(-1), ...arrays, last, ...nested];
  } finally {
    for (const step of undo.reverse()) await step();
    await device.trim();
  }
}

const RESULT = [1, 1, 1, 0.5, 7, 7, 6, 6, 4, 9];

/** `failNth` arranges a failure, and returns a function that says whether it came about. */
async function failEach(device, failNth, checkDriver) {
  const devices = [device, partnerOf(device)];
  const codes = new Set();
  for (let n = 0; ; n++) {
    const hasFailed = failNth(n);
    const outcome = await program(device).catch((error) => error);
    const failed = hasFailed();
    if (outcome instanceof Error) {
      expect(outcome, `failure ${n}`).toBeInstanceOf(OffloadError);
      expect(outcome.message, `failure ${n}`).toMatch(/CUDA_ERROR_|no room|out of memory/);
      codes.add(outcome.code);
    } else {
      expect(outcome, `failure ${n}`).toEqual(RESULT);
    }
    for (const each of devices) expect(each.stats(), `failure ${n}`).toMatchObject(IDLE);
    expect(await program(device), `after failure ${n}`).toEqual(RESULT);
    for (const each of devices) await each.shutdown();
    await device.trim();
    checkDriver?.(n);
    if (!failed) return { runs: n, codes: [...codes] };
  }
}

describeEachDevice('each allocation in turn', (device) => {
  test(
    'fails clearly, leaks nothing, and leaves the runtime usable',
    { timeout: 300_000 },
    async ({ skip }) => {
      needManagedMemory(device, skip);
      let callsLeft = Infinity;
      for (const name of [
        'allocateBlock',
        'allocateHost',
        'pinHost',
        'allocateWords',
        'openQueue',
      ]) {
        const original = addon[name];
        onTestFinished(() => (addon[name] = original));
        addon[name] = (...args) => {
          // Twice in a row, since the pool tries again.
          if (--callsLeft < 0 && callsLeft >= -2)
            throw new OffloadError('ERR_OUT_OF_MEMORY', 'There is no room.');
          return original(...args);
        };
      }
      const { runs, codes } = await failEach(device, (n) => {
        callsLeft = n;
        return () => [callsLeft < 0, (callsLeft = Infinity)][0];
      });
      expect(runs).toBeGreaterThanOrEqual(8);
      expect(codes).toEqual(['ERR_OUT_OF_MEMORY']);
    },
  );
});

describeOnStandIn('each driver call in turn', (device) => {
  test(
    'fails clearly, leaks nothing, and leaves the runtime usable',
    { timeout: 300_000 },
    async () => {
      const failNth = (skip) => {
        const rule = fail('*', { skip });
        return () => [rule.hits > 0, reset()][0];
      };
      const checkDriver = (n) =>
        expect(
          Object.entries(live()).filter(([, count]) => count > 0),
          `failure ${n}`,
        ).toEqual([]);
      const { runs, codes } = await failEach(device, failNth, checkDriver);
      expect(runs).toBeGreaterThan(40);
      expect(codes).toContain('ERR_DRIVER');
    },
  );
});
