// One module for the tests of what the checker knows of memory, and of what becomes of its findings.
import { addon } from '../../support/internals.js';

export const SOURCE = `__global__ void peek(const char* from, int at, char* seen) { *seen = from[at]; }
__global__ void poke(char* to, int at) { to[at] = 1; }
__global__ void peekPair(const char* a, const char* b, int at, char* seen) { *seen = a[at]; }
__global__ void store(const char* pointer, unsigned long long* slot) { *slot = (unsigned long long)pointer; }
__global__ void follow(const unsigned long long* slot, int at, const char* other, char* seen) {
  *seen = ((const char*)*slot)[at];
}
__global__ void collide(int* x) { *x = threadIdx.x; }
__global__ void collideAndTrap(int* x) {
  *x = threadIdx.x;
  __syncthreads();
  __trap();
}
__global__ void collideLater(unsigned long long gate, int* x) {
  while (*(volatile int*)gate == 0) {}
  *x = threadIdx.x;
}
__device__ int total;
__global__ void collideInVariable() { total = threadIdx.x; }
__global__ void number(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }
`;

export const ONE = { grid: 1, block: 1 };
export const TWO = { grid: 1, block: 2 };

/** `address` is for collideLater, which spins until the gate is opened. */
export function createGate(device) {
  const flag = device.allocateManaged(Int32Array, 1);
  return { address: BigInt(addon.addressOf(flag)), open: () => Atomics.store(flag, 0, 1) };
}

/** Each property of the result is the kernel of that name. */
export function probes(registerModule) {
  const module = registerModule({ source: SOURCE, name: 'probes.cu' });
  const names = Array.from(SOURCE.matchAll(/void (\w+)/g), ([, name]) => name);
  return Object.fromEntries(names.map((name) => [name, module.kernel(name)]));
}
