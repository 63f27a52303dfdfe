// Each kernel goes wrong in one thread, and every other thread writes its index.
#include <assert.h>
#include <stdio.h>

#ifdef __CUDACC_RTC__
// NVRTC has the instruction, but no function for it.
__device__ __forceinline__ void* alloca(size_t bytes) {
  void* block;
  asm volatile("alloca.u64 %0, %1; cvta.local.u64 %0, %0;" : "=l"(block) : "l"(bytes));
  return block;
}
#else
#define alloca __builtin_alloca
#endif

__device__ bool isCulprit() {
  return blockIdx.x == 2 && blockIdx.y == 1 && threadIdx.x == 5 && threadIdx.y == 3;
}

__device__ __noinline__ int recurse(int depth, volatile int* above) {
  volatile int frame[64];
  frame[0] = *above;
  return depth == 0 ? frame[0] : recurse(depth - 1, frame) + frame[0];
}

#define BOTH_WAYS(name, statement)                        \
  __global__ void name(int* x, long long far) {           \
    if (isCulprit()) statement;                           \
    x[threadIdx.x] = threadIdx.x;                         \
  }                                                       \
  __global__ void name##OnFibers(int* x, long long far) { \
    __syncthreads();                                      \
    if (isCulprit()) statement;                           \
    __syncthreads();                                      \
    x[threadIdx.x] = threadIdx.x;                         \
  }

BOTH_WAYS(wildStore, x[far] = 1)
BOTH_WAYS(wildAtomic, atomicAdd(x + far, 1))
BOTH_WAYS(wildText, printf("%s\n", (const char*)(x + far)))
BOTH_WAYS(nullLoad, x[0] = *(int*)(far & 0xff))
BOTH_WAYS(overflow, x[0] = recurse(far, x))
BOTH_WAYS(failedAssert, assert(far < 0))
BOTH_WAYS(trap, __trap())

__global__ void wildStride(int* x, long long far) {
  for (int i = threadIdx.x; i < 1000; i += blockDim.x * gridDim.x)
    x[isCulprit() && i > 500 ? far : 0] = 1;
}

__global__ void hugeFrame(int* x, long long far) {
  __syncthreads();
  if (isCulprit()) x[0] = ((volatile char*)alloca(far >> 10))[0];
}

__global__ void largeLocals(int* x) {
  volatile int locals[120 << 10];
  for (int i = 0; i < 120 << 10; i += 1024) locals[i] = threadIdx.x;
  __syncthreads();
  x[threadIdx.x] = locals[0] + locals[119 << 10];
}

__global__ void tooMuchShared(int* x) {
  extern __shared__ int shared[];
  shared[threadIdx.x] = 1;
  __syncthreads();
  x[0] = shared[0];
}

__global__ void overrun(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = -1; }

__global__ void overrunShared(int* x, int before, int after) {
  __shared__ volatile int small[32];
  for (int at = threadIdx.x - before; at < after; at += blockDim.x) small[at] = -1;
  __syncthreads();
  x[threadIdx.x] = small[0] + blockDim.x;
}

__global__ void divide(int* x, long long* wide, unsigned char* bytes) {
  x[0] /= x[2];
  x[1] = unsigned(x[1]) % unsigned(x[2]);
  x[3] /= x[4];
  wide[0] /= wide[1];
  bytes[0] /= bytes[1];
  x[5] = 1;
}

__global__ void crossedBarriers() {
  if (threadIdx.x < 40) {
    __syncthreads();
  } else {
    __syncwarp();
  }
}

__global__ void wrongMask() { __syncwarp(0xffff); }

// Block 1 waits for a write that block 0 never makes.
__global__ void abandoned(volatile int* flags, int patience) {
  if (blockIdx.x == 0) {
    for (long long end = clock64() + patience; flags[1] == 0 && clock64() < end;) {
    }
    __trap();
  }
  flags[1] = 1;
  while (flags[0] == 0) {
  }
}

__global__ void forever() {
  if (blockIdx.x == 0) printf("running\n");
  for (;;) __syncthreads();
}

__global__ void greet(int n) { printf("%d of %d: %s %.1f\n", threadIdx.x, n, "text", 0.5f); }
