import { expect, test } from 'vitest';
import { runChild, runSource } from '../support/child.js';
import { describeEachDevice, partnerOf } from '../support/devices.js';

/** Leaves live mappings, pins and arrays, and work in flight. It closes over nothing. */
async function leaveAMess({ getDevice, registerKernels, to }, id, isEndless) {
  const device = getDevice(id);
  const kernels = registerKernels();
  const x = new Int32Array(1 << 20);
  device.pin(x);
  globalThis.arrays = [device.allocate(Int32Array, 4), device.allocatePinned(Int32Array, 4)];
  await device.enterData(to(new Int32Array(4)));
  await device.launch(kernels.add, 0, 0, 0, null);
  if (isEndless) {
    const flags = device.allocate(Int32Array, 2);
    await device.fill(flags, 0);
    globalThis.arrays.push(flags);
    device.queue.launch(kernels.gate, { grid: 1, block: 1 }, flags.address);
  }
  if (isEndless) device.queue.record();
  for (let i = 0; i < 20; i++) device.queue.launch(kernels.add, 64, 64, 1, x);
  return x;
}

const inWorker = (id, isEndless) => `
  const { parentPort } = await import('node:worker_threads');
  const context = { ...(await import('gpu-offload')), ...(await import('./test/support/kernels.js')) };
  await (${leaveAMess})(context, ${JSON.stringify(id)}, ${isEndless});
  parentPort.postMessage('busy');
  setInterval(() => {}, 1000);`;

describeEachDevice('a process with work in flight', (device) => {
  const data = { id: device.id, mess: String(leaveAMess) };

  test('ends by itself, but only once that work is done', async () => {
    const { code, stdout, stderr } = await runChild(
      async (context) => {
        const x = await (0, eval)(`(${context.data.mess})`)(context, context.data.id, false);
        process.exitCode = 3;
        process.on('exit', () => {
          const { queue } = context.getDevice(context.data.id);
          const before = x[0];
          queue.launch(context.registerKernels().add, 1, 1, 1, x);
          queue.waitSync();
          console.log(before, x[0]);
        });
      },
      { data },
    );
    expect([code, stdout, stderr]).toEqual([3, '20 21\n', '']);
  });

  test.each([false, true])(
    'obeys process.exit (behind an endless kernel: %s)',
    async (isEndless) => {
      const { code, stderr } = await runChild(
        async (context) => {
          const { mess, id, isEndless, worker } = context.data;
          await new Promise((busy) =>
            new context.Worker(worker, { eval: true }).on('message', busy),
          );
          await (0, eval)(`(${mess})`)(context, id, false);
          process.exit(isEndless ? 5 : 4);
        },
        { data: { ...data, isEndless, worker: inWorker(device.id, isEndless) } },
      );
      expect([code, stderr]).toEqual([isEndless ? 5 : 4, '']);
    },
  );

  test('obeys process.exit behind an endless kernel when only a worker imports the package', async () => {
    const { code, stderr } = await runSource(`
      const { Worker } = await import('node:worker_threads');
      new Worker(${JSON.stringify(inWorker(device.id, true))}, { eval: true }).on('message', () => process.exit(6));`);
    expect([code, stderr]).toEqual([6, '']);
  });

  test('lets a worker be terminated while it waits for a shutdown', async () => {
    const { code, stderr } = await runChild(
      async (context) => {
        const { mess, id } = context.data;
        await (0, eval)(`(${mess})`)(context, id, true);
        void context.getDevice(id).shutdown();
        const source = `const device = (await import('gpu-offload')).getDevice('${id}');
          (await import('node:worker_threads')).parentPort.postMessage('about to block');
          device.allocate(Int32Array, 1);`;
        const worker = new context.Worker(source, { eval: true });
        await new Promise((blocked) => worker.on('message', blocked));
        await worker.terminate();
        process.exit(7);
      },
      { data },
    );
    expect([code, stderr]).toEqual([7, '']);
  });

  test('has one state throughout, when only workers import the package and are terminated', async () => {
    const program = `
      const { Worker } = await import('node:worker_threads');
      const { once } = await import('node:events');
      for (let i = 0; i < 3; i++) {
        const worker = new Worker(${JSON.stringify(inWorker(device.id, false))}, { eval: true });
        await once(worker, 'message');
        await worker.terminate();
      }
      const { getDevice } = await import('gpu-offload');
      const { launches, mappings, liveBytes, pinnedBytes, loadedModules } = getDevice('${device.id}').stats();
      console.log(launches, mappings, liveBytes, pinnedBytes, loadedModules);`;
    const { code, stdout, stderr } = await runSource(program);
    expect([code, stdout, stderr]).toEqual([0, '60 0 0 0 0\n', '']);
  });

  test('may alternate between two devices, after the thread that started them has ended', async () => {
    const ids = [device.id, partnerOf(device).id];
    const { code, value, stderr } = await runChild(
      async ({ getDevice, registerKernels, Worker, data }) => {
        const start = `const { getDevice } = await import('gpu-offload');
          for (const id of ${JSON.stringify(data)}) getDevice(id).allocate(Int32Array, 1);`;
        await new Promise((ended) => new Worker(start, { eval: true }).on('exit', ended));
        const { add } = registerKernels();
        const x = new Int32Array(1);
        for (let i = 0; i < 6; i++) {
          const each = getDevice(data[i % 2]);
          await each.launch(add, 1, 1, 1, x);
          each.free(each.allocatePinned(Int32Array, 1));
          await each.trim();
        }
        return x[0];
      },
      { data: ids },
    );
    expect([code, value, stderr]).toEqual([0, 6, '']);
  });
});
