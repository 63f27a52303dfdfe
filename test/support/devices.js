// Runs the same tests on each kind of device: the CPU and CUDA over its stand-in, or else, with
// OFFLOAD_TEST_GPU=1, every real GPU. Import it before anything asks for a device.
import { afterEach, describe, expect } from 'vitest';
import { getDevice, getDevices } from 'gpu-offload';
import { reset, standInEnv, violations } from '../drivers/cuda-stand-in.js';

export const onRealGpus = process.env.OFFLOAD_TEST_GPU === '1';

if (!onRealGpus)
  Object.assign(process.env, standInEnv, { OFFLOAD_HSA_LIBRARY: '/nowhere/rocr.so' });
process.env.OFFLOAD_CPU_DEVICES = '2';
delete process.env.OFFLOAD_DEVICE;

function devicesUnderTest() {
  if (!onRealGpus) return [getDevice('cpu'), getDevice('cuda')];
  getDevice('gpu');
  return getDevices().filter(({ kind }) => kind !== 'cpu');
}

/** Another device: of the same kind if there is one. */
export function partnerOf(device) {
  const others = getDevices().filter((other) => other !== device);
  return others.find(({ kind }) => kind === device.kind) ?? others[0];
}

function failOnViolations() {
  afterEach(() => {
    reset();
    expect(violations()).toEqual([]);
  });
}

export function describeEachDevice(name, body) {
  for (const device of devicesUnderTest()) {
    describe(`${name} on ${device.id}`, () => {
      if (!onRealGpus) failOnViolations();
      body(device);
    });
  }
}

/** For tests that steer the driver. */
export function describeOnStandIn(name, body) {
  if (onRealGpus) {
    describe.skip(`${name} (needs the driver stand-in)`, () => {});
    return;
  }
  describe(`${name} on the CUDA stand-in`, () => {
    failOnViolations();
    body(getDevice('cuda'));
  });
}
