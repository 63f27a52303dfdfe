// What a kernel prints, faults, and exits with work in flight. Each needs a process of its own.
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { runChild } from '../support/child.js';
import { needManagedMemory } from '../support/devices.js';
import { gpus } from './gpus.js';

const file = fileURLToPath(new URL('kernels.cu', import.meta.url));

async function fault({
  getDevice,
  openShared,
  registerModule,
  to,
  data: { id, file, name, args },
}) {
  const gpu = getDevice(id);
  const module = registerModule({ file });
  const codeOf = (promise) => promise.catch((error) => error).then((error) => error?.code);
  const pinned = gpu.allocatePinned(Int32Array, 4).fill(7);
  const array = gpu.allocate(Int32Array, 4);
  const shared = array.share();
  const opened = openShared(shared);
  await gpu.load(module);
  await gpu.enterData(to(pinned));

  const faulting = gpu.launch(module.kernel(name), { grid: 1, block: 1 }, ...args);
  // The fault may be known by the time of this call, or not.
  const behind = codeOf(gpu.copy(new Int32Array(4), array));
  const { code, message } = await faulting.catch((error) => error);
  const calls = [
    () => gpu.enterData(to(pinned)),
    () => gpu.fill(array, 1),
    () => gpu.upload(pinned),
    () => array.at(0),
    async () => array.share(),
    async () => openShared(shared),
  ];
  const later = [...new Set(await Promise.all(calls.map((call) => codeOf(call()))))];
  const result = { code, message, behind: await behind, later, lost: gpu.lost !== undefined };
  gpu.free(array);
  gpu.free(opened);
  module.unregister();
  await gpu.shutdown();
  return { ...result, pinned: pinned[0] };
}

describe.each(gpus)('$id', (gpu) => {
  const { id } = gpu;

  test("a kernel's printf is out when its launch resolves", async () => {
    const { stdout } = await runChild(
      async ({ getDevice, registerModule, data: { id, file } }) => {
        await getDevice(id).launch(
          registerModule({ file }).kernel('say'),
          { grid: 1, block: 1 },
          7,
        );
        console.log('then the host');
      },
      { data: { id, file } },
    );
    expect(stdout).toBe('the kernel says 7\nthen the host\n');
  });

  test.each([
    ['store', [null], 'CUDA_ERROR_ILLEGAL_ADDRESS', /^$/],
    ['trap', [], 'CUDA_ERROR_LAUNCH_FAILED', /^$/],
    ['insist', [2], 'CUDA_ERROR_ASSERT', /kernels\.cu:14:.*number == 1/],
  ])('a fault in %s loses the GPU, and nothing hangs', async (name, args, error, printed) => {
    const { code, value, stderr } = await runChild(fault, { data: { id, file, name, args } });
    expect(stderr).toMatch(printed);
    expect(code).toBe(0);
    expect(value).toEqual({
      code: 'ERR_KERNEL_FAULT',
      message: expect.stringContaining(error),
      behind: expect.stringMatching(/^ERR_(KERNEL_FAULT|DEVICE_LOST)$/),
      later: ['ERR_DEVICE_LOST'],
      lost: true,
      pinned: 7,
    });
  });

  test('the process exits while a kernel runs', async ({ skip }) => {
    needManagedMemory(gpu, skip);
    const exit = await runChild(
      async ({ getDevice, registerModule, data: { id, file } }) => {
        const gpu = getDevice(id);
        const module = registerModule({ file });
        await gpu.load(module);
        const started = gpu.allocateManaged(Int32Array, 1);
        gpu.queue.launch(module.kernel('forever'), { grid: 1, block: 1 }, started);
        while (started[0] === 0) await new Promise((resolve) => setTimeout(resolve, 1));
        process.exit(3);
      },
      { data: { id, file } },
    );
    expect(exit).toMatchObject({ code: 3, stderr: '' });
  });
});
