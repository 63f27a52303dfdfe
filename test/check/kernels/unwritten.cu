// Memory is read before anything has written it.
#include "common.cuh"

__global__ void binsNeverCleared(const int* in, int* out) {
  __shared__ int bins[64];
  if (FIXED) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[in[threadIdx.x] % 64], 1);  // <- uninitialized read: bins
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

// The last block has fewer values than threads.
__global__ void tailNeverPadded(int n, const int* in, int* out) {
  __shared__ int values[64];
  const int i = globalIndex();
  if (FIXED || i < n) values[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int j = 0; j < 64; j++) out[blockIdx.x] += values[j];  // <- uninitialized read: values
}

// There is room for 32 warps, but the block has four.
__global__ void absentWarps(const int* in, int* out) {
  __shared__ int ofWarp[32];
  const int t = threadIdx.x, warps = FIXED ? blockDim.x / 32 : 32;
  int value = in[t];
  for (int bit = 16; bit > 0; bit /= 2) value += __shfl_xor_sync(kAllLanes, value, bit);
  if (t % 32 == 0) ofWarp[t / 32] = value;
  __syncthreads();
  if (t < warps) atomicAdd(out, ofWarp[t]);  // <- uninitialized read: ofWarp
}

__global__ void haloNeverLoaded(const int* in, int* out) {
  extern __shared__ int window[];
  const int t = threadIdx.x;
  window[t] = in[t];
  if (FIXED && t == 0) window[blockDim.x] = in[blockDim.x];
  __syncthreads();
  out[t] = window[t] + window[t + 1];  // <- uninitialized read
}

// `totals` was allocated with `zero: false`.
__global__ void addToGarbage(const int* in, int* totals) {
  const int i = globalIndex();
  totals[i] = FIXED ? in[i] : totals[i] + in[i];  // <- uninitialized read: totals
}

// The host copied too little into `copied`, which was allocated with `zero: false`.
__global__ void partlyCopied(const int* copied, int* out) {
  out[globalIndex()] = copied[globalIndex()];  // <- uninitialized read: copied
}

// The first launch leaves out the border of `scratch`, which the second reads.
__global__ void borderNeverWritten(int phase, int* scratch, int* out) {
  const int i = globalIndex();
  if (phase == 0 && (FIXED || i > 0)) scratch[i] = i;
  if (phase == 1) out[i] = scratch[i];  // <- uninitialized read: scratch
}
