// Importing this chooses the stand-in, and holds every test to leave nothing behind in it.
import { getDevice } from 'gpu-offload';
import { afterEach, expect } from 'vitest';
import { live, reset, standInEnv, violations } from '../drivers/cuda-stand-in.js';

Object.assign(process.env, standInEnv);
export const [gpu, otherGpu] = [getDevice('cuda:0'), getDevice('cuda:1')];

afterEach(async () => {
  reset();
  await Promise.all([gpu.shutdown(), otherGpu.shutdown()]);
  await expect.poll(() => Object.entries(live()).filter(([, count]) => count > 0)).toEqual([]);
  expect(violations()).toEqual([]);
  reset();
});
