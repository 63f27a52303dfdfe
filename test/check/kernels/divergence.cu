// The threads of a block wait at different barriers.
#include "common.cuh"

__global__ void barrierInEachBranch(const int* in, int* out) {
  __shared__ int values[64];
  const int t = threadIdx.x;
  if (t < 32) {
    values[t] = in[t];
    if (!FIXED) __syncthreads();  // <- divergent barrier
    atomicAdd(&out[64], 1);
  } else {
    values[t] = -in[t];
    if (!FIXED) __syncthreads();  // <- divergent barrier
    out[t + 33] = 1;
  }
  if (FIXED) __syncthreads();
  out[t] = values[63 - t];
}

// The threads past the end skip the first barrier.
__global__ void barrierUnderTestOfIndex(int n, const int* in, int* out) {
  __shared__ int values[64];
  const int t = threadIdx.x;
  int mirrored = 0;
  if (FIXED || t < n) {
    if (t < n) values[t] = in[t];
    __syncthreads();  // <- divergent barrier
    if (t < n) mirrored = values[n - 1 - t];
  }
  __syncthreads();  // <- divergent barrier
  out[t] = mirrored;
}

// Some threads take one more turn than the others.
__global__ void barrierInUnevenLoop(int n, const int* in, int* out) {
  int total = 0;
  for (int i = threadIdx.x; (FIXED ? i - threadIdx.x : i) < n; i += blockDim.x) {
    if (i < n) total += in[i];
    __syncthreads();  // <- divergent barrier
  }
  atomicAdd(out, total);
  __syncthreads();  // <- divergent barrier
}
