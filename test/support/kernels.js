// One module for the tests of the runtime, so that it is compiled once for each device.
import { registerModule } from 'gpu-offload';

/** Each block waits at a gate, and then counts itself, both in `x` and at the address `count`. */
export const WALK = `
  __global__ void walk(unsigned long long gate, unsigned long long count, int* x) {
    volatile int* flags = (volatile int*)gate;
    flags[1] = 1;
    while (flags[0] == 0) {}
    atomicAdd((int*)count, 1);
    atomicAdd(x, 1);
  }`;

export const SOURCE = `
  __global__ void add(int n, int value, int* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&x[i], value);
  }
  __global__ void assign(int n, const int* source, int* target) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) target[i] = source[i];
  }
  __global__ void addressOf(const void* pointer, unsigned long long* address) {
    *address = (unsigned long long)pointer;
  }
  __global__ void gather(const int** rows, int* sum) { *sum = *rows[0] + *rows[1] + *rows[2]; }
  __global__ void nothing() {}
  // Takes an address, so that any thread can pass it managed memory.
  __global__ void gate(unsigned long long address) {
    volatile int* flags = (volatile int*)address;
    flags[1] = 1;
    while (flags[0] == 0) {}
  }
  ${WALK}
  __global__ void fail(int* x) { __trap(); }
`;

export const ONE_THREAD = { grid: 1, block: 1 };

export function registerKernels() {
  const module = registerModule({ source: SOURCE, name: 'tests' });
  const names = ['add', 'assign', 'addressOf', 'gather', 'nothing', 'gate', 'walk', 'fail'];
  return { module, ...Object.fromEntries(names.map((name) => [name, module.kernel(name)])) };
}

export function sharedInts(length, value = 0) {
  return new Int32Array(new SharedArrayBuffer(4 * length)).fill(value);
}
