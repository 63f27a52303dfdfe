// Importing this chooses the driver: the real one under `npm run test:gpu`, and else the stand-in.
import { getDevices } from 'gpu-offload';
import { afterEach, expect } from 'vitest';
import { completeStandInEnv, standInEnv, violations } from '../drivers/cuda-stand-in.js';

if (!process.env.OFFLOAD_TEST_GPU) Object.assign(process.env, standInEnv);
if (completeStandInEnv()) afterEach(() => expect(violations()).toEqual([]));

export const gpus = getDevices().filter(({ kind }) => kind === 'cuda');
