// Runs the kernels of a file on each device, and on the CPU device in each way that it can be built.
import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, vi } from 'vitest';
import { describeEachDevice, isFullCuda } from '../support/devices.js';
import { registerModule } from 'gpu-offload';

const hasClang = spawnSync('clang++', ['--version']).status === 0;

function describeModule(device, options, body) {
  let module;
  beforeAll(() => void (module = registerModule(options)));
  afterAll(() => module.unregister());
  const run = (name, shape, ...args) => device.launch(module.kernel(name), shape, ...args);
  body(run, { device, module: () => module });
}

/**
 * `body` gets `run(kernel, shape, ...arguments)`. `standIn: false` is for files that need more of
 * CUDA than the stand-in NVRTC or an AMD GPU has, and `fibers: false` for those that are not about fibers.
 */
export function describeKernels(name, body, { standIn = true, fibers = true } = {}) {
  const file = new URL(name, import.meta.url);
  describeEachDevice(name, (device) => {
    if (device.kind !== 'cpu') {
      const canRun = standIn || isFullCuda(device);
      const title = canRun ? 'built for a GPU' : 'needs more of CUDA than this device has';
      describe.runIf(canRun)(title, () => describeModule(device, { file }, body));
      return;
    }
    describe('built as usual', () => describeModule(device, { file }, body));
    if (fibers) {
      const defines = { OFFLOAD_PORTABLE_FIBERS: 1 };
      describe('with portable fibers', () => describeModule(device, { file, defines }, body));
    }
    describe.runIf(hasClang)(hasClang ? 'built by clang++' : 'needs clang++', () => {
      beforeAll(() => void vi.stubEnv('CXX', 'clang++'));
      afterAll(() => vi.unstubAllEnvs());
      // The macro only makes this a module of its own.
      describeModule(device, { file, defines: { BUILT_BY_CLANG: 1 } }, body);
    });
  });
}

export const tabulate = (Type, length, at) => Type.from({ length }, (_, index) => at(index));
export const range = (length) => tabulate(Array, length, (index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The same well-mixed 32 bits as `scramble` in the kernels. */
export function scramble(value) {
  let bits = Math.imul(value + 1, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  return (bits ^ (bits >>> 13)) >>> 0;
}

/** Whole numbers below `limit`, whose sums are exact in any order. */
export const integers = (Type, length, limit, seed = 0) =>
  tabulate(Type, length, (index) => scramble(index + seed * 1_000_003) % limit);

/** Between -1 and 1. */
export const reals = (length, seed = 0) =>
  tabulate(Float32Array, length, (index) => scramble(index + seed * 1_000_003) / 2 ** 31 - 1);

/** `tolerance` is relative above 1, and absolute below. */
export function expectSame(actual, expected, tolerance = 0) {
  expect(actual.length).toBe(expected.length);
  const isWrong = (value, at) =>
    actual[at] !== value &&
    !Object.is(actual[at], value) &&
    !(tolerance > 0 && Math.abs(actual[at] - value) / Math.max(1, Math.abs(value)) <= tolerance);
  const wrong = expected.findIndex(isWrong);
  if (wrong >= 0) expect(actual[wrong], `element ${wrong}`).toBe(expected[wrong]);
}
