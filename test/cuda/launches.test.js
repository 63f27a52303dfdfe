// Limits, arguments and images, on every GPU.
import { readFileSync } from 'node:fs';
import { registerModule } from 'gpu-offload';
import { describe, expect, test } from 'vitest';
import { makeImage } from '../drivers/cuda-stand-in.js';
import { gpus } from './gpus.js';

const file = new URL('kernels.cu', import.meta.url);
const module = registerModule({ file });
const params = ['int', 'int*'];
const refusal = (code, pattern) => ({ code, message: expect.stringMatching(pattern) });

const reverse = registerModule(`
  __global__ void reverse(int n, int* x) {
    __shared__ int last[256];
    extern __shared__ int tile[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) tile[i] = x[i];
    last[threadIdx.x] = n - 1;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = tile[last[255 - threadIdx.x] - i];
  }`).kernel('reverse');

describe.each(gpus)('$id', (gpu) => {
  const { architecture, maxSharedBytes } = gpu.properties;
  const imageOf = (options) => makeImage(readFileSync(file, 'utf8'), { architecture, ...options });

  test('arguments of mixed sizes arrive', async () => {
    const out = new Float64Array(1);
    await gpu.launch(module.kernel('mixed'), { grid: 1, block: 1 }, 1, 0.5, 300, out, true);
    expect(out[0]).toBe(302.5);
  });

  test("dynamic shared memory goes up to the device's limit, less the kernel's own", async () => {
    const sharedBytes = maxSharedBytes - 1024;
    expect(sharedBytes).toBeGreaterThan(48 * 1024);
    const x = Int32Array.from({ length: sharedBytes / 4 }, (_, i) => i);
    const expected = x.toReversed();
    await gpu.launch(reverse, { grid: 1, block: 256, sharedBytes }, x.length, x);
    expect(x.every((value, i) => value === expected[i])).toBe(true);
    await expect(
      gpu.launch(reverse, { grid: 1, block: 256, sharedBytes: sharedBytes + 1 }, 0, x),
    ).rejects.toMatchObject(refusal('ERR_INVALID_ARGUMENT', `limit of ${sharedBytes}`));
  });

  test.each([
    [{ grid: 1, block: 65 }, 64],
    [{ grid: 1, block: [1, 1, 65] }, 64],
    [{ grid: [1, 65536], block: 1 }, 65535],
    [{ grid: 2 ** 31, block: 1 }, 2 ** 31 - 1],
  ])('%j is refused, naming the limit', async (shape, limit) => {
    await expect(
      gpu.launch(module.kernel('bounded'), shape, new Int32Array(65)),
    ).rejects.toMatchObject(refusal('ERR_INVALID_ARGUMENT', `limit of ${limit}\\b`));
  });

  test.each(['cubin', 'ptx', 'fatbin'])('an image runs as %s', async (form) => {
    const image = registerModule({ images: [await imageOf({ form })] });
    const x = Int32Array.of(1, 2);
    await gpu.launch(image.kernel('increment', { params }), 2, 2, x);
    expect([...x]).toEqual([2, 3]);
    for (const wrong of [['int'], ['long long', 'int*'], [...params, 'int']]) {
      const values = wrong.map((type) => (type === 'int*' ? x : 0));
      await expect(
        gpu.launch(image.kernel('increment', { params: wrong }), 2, ...values),
      ).rejects.toMatchObject(refusal('ERR_INVALID_ARGUMENT', /increment/));
    }
    image.unregister();
  });

  test('an image for another architecture names both', async () => {
    const other = architecture === 'sm_75' ? 'sm_80' : 'sm_75';
    const image = registerModule({ images: [await imageOf({ architecture: other })] });
    await expect(gpu.load(image)).rejects.toMatchObject(
      refusal('ERR_INVALID_IMAGE', new RegExp(`${other}.*${architecture}`)),
    );
    image.unregister();
  });

  test("PTX that is newer than the driver gets the driver's log, and advice", async () => {
    const ptx = String(await imageOf({ form: 'ptx' })).replace(/\.version \S+/, '.version 99.0');
    const image = registerModule({ images: [Buffer.from(ptx)] });
    await expect(gpu.load(image)).rejects.toMatchObject(
      refusal('ERR_INVALID_IMAGE', /Update the driver.*Unsupported \.version/s),
    );
    image.unregister();
  });

  test('events time the work between them', async () => {
    const x = gpu.allocate(Int32Array, 1 << 18);
    await gpu.load(module);
    const before = performance.now();
    const start = gpu.queue.record();
    gpu.queue.launch(module.kernel('increment'), x.length, x.length, x);
    const end = gpu.queue.record();
    await end.wait();
    expect(end.elapsedSince(start)).toBeGreaterThan(0);
    expect(end.elapsedSince(start)).toBeLessThan(performance.now() - before);
  });
});
