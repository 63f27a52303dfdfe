// Kernels that fault, each on the line that its name marks.
export const header = `__device__ void store(int* at) {
  *at = 1; // inHeader
}`;

export const source = `#include <utility>
#include "store.h"
__device__ int deeper(int n) { volatile int a[64]; a[n & 63] = n; return n < 0 ? 0 : deeper(n + 1) + a[1]; } // overflows
__global__ void plain(int* x, long long far) {
  x[0] = 1;
  x[far] = 2; // plain
  x[1] = 3;
}
__global__ void inHeader(int* x, long long far) { store(x + far); }
__global__ void inAtomic(int* x, long long far) {
  atomicAdd(x, 1);
  atomicAdd((float*)x + far, 1.0f); // inAtomic
  atomicAdd(x, 1);
}
__global__ void inSystemHeader(int* x, long long far) {
  std::swap(x[0], x[far]); // inSystemHeader
}
__global__ void inMemcpy(int* x, long long far) {
  memcpy(x + far, x, far >> 37); // inMemcpy
  x[0] = 1;
}
__global__ void inPrintf(int* x, long long far) {
  printf("%s", (const char*)(x + far)); // inPrintf
  x[0] = 1;
}
__global__ void onFibers(int* x, long long far) {
  __syncthreads();
  x[0] = __ldg(x + far); // onFibers
}
__global__ void inLockstep(volatile int* x, long long far) {
  x[0] = 1;
  x[far] = 2; // inLockstep
}
__global__ void traps(int* x, long long far) {
  if (far == 1) __trap();
  x[0] = 1;
  if (far > 2) __trap(); // traps
  x[1] = 1;
  if (far == 2) __trap();
}
__global__ void overflows(int* x, long long far) { x[0] = deeper(0); }
__global__ void deadlocks(int* x, long long far) {
  __syncwarp();
  if (threadIdx.x == 0)
    x[0] = __shfl_sync(3, 1, 1); // deadlocks
  __syncthreads();
}
__global__ void smashes(int* x, long long far) {
  long long* volatile frame = (long long*)__builtin_frame_address(0);
  __syncthreads();
  frame[0] = frame[1] = far;
  x[far] = 1; // smashes
}
__global__ void asserts(int* x, long long far) { assert(far == 0); }
__global__ void works(int* x, long long far) { x[threadIdx.x] = __shfl_xor_sync(3, 5 + threadIdx.x, 1); }`;

const placesIn = (text, file) =>
  text.split('\n').flatMap((line, at) => {
    const name = /\/\/ (\w+)$/.exec(line)?.[1];
    return name ? [[name, `${file}:${at + 1}`]] : [];
  });

export const places = Object.fromEntries([
  ...placesIn(source, 'k.cu'),
  ...placesIn(header, 'store.h'),
]);
