// Flags, locks and counters order other accesses only with a fence on each side.
#include "common.cuh"

__global__ void flagWithoutRelease(int* flag, int* message, int* out) {
  if (blockIdx.x == 0) {
    *message = 42;  // <- race: message
    if (FIXED) __threadfence();
    atomicExch(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) continue;
    __threadfence();
    *out = *message;  // <- race: message
  }
}

__global__ void flagWithoutAcquire(volatile int* flag, int* message, int* out) {
  if (blockIdx.x == 0) {
    *message = 42;  // <- race: message
    __threadfence();
    *flag = 1;
  } else {
    while (*flag == 0) continue;
    if (FIXED) __threadfence();
    *out = *message;  // <- race: message
  }
}

__global__ void fenceOfOneBlock(int* flag, int* message, int* out) {
  if (blockIdx.x == 0) {
    *message = 42;  // <- race: message
    FIXED ? __threadfence() : __threadfence_block();
    atomicExch(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) continue;
    __threadfence();
    *out = *message;  // <- race: message
  }
}

__global__ void flagBetweenWarps(const int* in, int* out) {
  __shared__ int message, isReady;
  if (threadIdx.x == 0) isReady = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = in[41];  // <- race: message
    if (FIXED) __threadfence_block();
    atomicExch(&isReady, 1);
  } else if (threadIdx.x == 0) {
    while (atomicAdd(&isReady, 0) == 0) continue;
    __threadfence_block();
    *out = message;  // <- race: message
  }
}

__global__ void lockWithoutFences(int* lock, const int* in, int* out) {
  if (threadIdx.x > 0) return;
  while (atomicCAS(lock, 0, 1) != 0) continue;
  if (FIXED) __threadfence();
  *out += in[blockIdx.x];  // <- race: out
  if (FIXED) __threadfence();
  atomicExch(lock, 0);
}

// Each block takes a lock of its own, which keeps no other out.
__global__ void wrongLock(int* locks, const int* in, int* out) {
  if (threadIdx.x > 0) return;
  int* const lock = FIXED ? locks : locks + blockIdx.x;
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *out += in[blockIdx.x];  // <- race: out
  __threadfence();
  atomicExch(lock, 0);
}

// The block that finishes last adds up what the others wrote, and resets the count.
__global__ void lastBlockWithoutFence(unsigned* done, int* sums, const int* in, int* out) {
  __shared__ bool isLast;
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = in[blockIdx.x];  // <- race: sums
    if (FIXED) __threadfence();
    isLast = atomicInc(done, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (isLast && threadIdx.x < gridDim.x) atomicAdd(out, sums[threadIdx.x]);  // <- race: sums
}

// Thread 0 says that its block is done while the other threads may still be writing.
__global__ void lastBlockWithoutBarrier(unsigned* done, int* parts, const int* in, int* out) {
  __shared__ bool isLast;
  parts[globalIndex()] = in[globalIndex()];  // <- race: parts
  __threadfence();
  if (FIXED) __syncthreads();
  if (threadIdx.x == 0) isLast = atomicAdd(done, 1) == gridDim.x - 1;
  __syncthreads();
  if (!isLast) return;
  int total = 0;
  for (int b = 0; b < gridDim.x; b++) total += parts[b * 64 + threadIdx.x];  // <- race: parts
  atomicAdd(out, total);
}
