// A fault leaves a kernel by a jump, so the module's state still describes the thread that failed.
import { expect, test } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';
import { expectError } from '../../support/expectations.js';
import { describeBuilds } from './each-compiler.js';

const device = getDevice('cpu');

const source = `
  __device__ unsigned long long lastStack;
  __global__ void failInLockstep(int*) {
    volatile int local = 0;
    lastStack = (unsigned long long)&local;
    __trap();
  }
  __global__ void tellStack(unsigned long long* out, int*) { *out = lastStack; }
  __global__ void plain(int* out) { *out = 1; }`;

// The rest of that page is the top of the stack.
const reader = registerModule({
  source: `__global__ void copyToEndOfPage(unsigned long long address, char* out) {
    for (int i = 0; (address + i) % 4096 != 0; i++) out[i] = ((const char*)address)[i];
  }`,
}).kernel('copyToEndOfPage');

async function topOfStack(address) {
  const bytes = new Int8Array(4096);
  await device.launch(reader, 1, address, bytes);
  return bytes;
}

describeBuilds('after a fault in lockstep', { source }, (run, pathOf) => {
  test("the next launch leaves that thread's stack alone, since another may have it", async () => {
    expect(pathOf('failInLockstep')).toBe('lockstep');
    const one = { grid: 1, block: 1 };
    const fail = () => expectError(() => run('failInLockstep', one, 1), 'ERR_KERNEL_FAULT');
    const address = new BigUint64Array(1);
    await fail();
    await run('tellStack', one, 1, address);

    await fail();
    const before = await topOfStack(address[0]);
    expect(before.some(Boolean)).toBe(true);
    expect(await run('plain', one, 1)).toEqual([1]);
    expect(await topOfStack(address[0])).toEqual(before);
  });
});
