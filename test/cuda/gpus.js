// Every real GPU under `npm run test:gpu`, and else the stand-in's two.
import { getDevices } from 'gpu-offload';
import { afterEach, expect } from 'vitest';
import { violations } from '../drivers/cuda-stand-in.js';
import { onRealGpus } from '../support/devices.js';

if (!onRealGpus) afterEach(() => expect(violations()).toEqual([]));

export const gpus = getDevices().filter(({ kind }) => kind === 'cuda');
