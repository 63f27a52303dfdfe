// One module for the programs in this folder, so that it is compiled once.
import { registerModule } from 'gpu-offload';

export const module = registerModule(`
  __global__ void add(int n, int value, int* x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] += value;
  }
  __global__ void assign(int n, const int* source, int* target) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) target[i] = source[i];
  }
  __global__ void viaScratch(int* scratch, int* result) {
    *scratch = 2;
    *result = *scratch;
  }
  __global__ void peek(const int* source, int index, int* target) { *target = source[index]; }
  __global__ void poke(int* target, int index) { target[index] = 1; }
  __global__ void peekAt(unsigned long long address, int* target) { *target = *(int*)address; }
`);

export const [add, assign, viaScratch, peek, poke, peekAt] = [
  'add',
  'assign',
  'viaScratch',
  'peek',
  'poke',
  'peekAt',
].map((name) => module.kernel(name));

export const ONE = { grid: 1, block: 1 };
export const N = 100;
export const ints = (first = 1) => Int32Array.from({ length: N }, (_, i) => first + i);
