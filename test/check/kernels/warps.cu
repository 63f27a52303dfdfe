// Lanes are taken to run in step, or a warp's barrier is asked to do too much.
#include <cooperative_groups.h>

#include "common.cuh"

__global__ void lastWarpOfSum(const int* in, int* out) {
  __shared__ int partial[64];
  const int t = threadIdx.x;
  partial[t] = in[t];
  __syncthreads();
  if (t >= 32) return;
  for (int width = blockDim.x / 2; width > 0; width /= 2) {
    if (t < width) partial[t] += partial[t + width];  // <- race: partial
    if (FIXED) __syncwarp();
  }
  if (t == 0) *out = partial[0];
}

__global__ void rotateLanes(const int* in, int* out) {
  __shared__ int ring[32];
  const int t = threadIdx.x;
  ring[t] = in[t];
  __syncwarp();
  const int next = ring[(t + 1) % 32];  // <- race: ring
  if (FIXED) __syncwarp();
  ring[t] = next;  // <- race: ring
  __syncwarp();
  out[t] = ring[(t + 1) % 32];
}

// A vote makes the lanes meet, but does not order their accesses.
__global__ void voteAsBarrier(const int* in, int* out) {
  __shared__ int kept[32];
  const int t = threadIdx.x;
  kept[t] = in[t];  // <- race: kept
  const unsigned even = __ballot_sync(kAllLanes, in[t] % 2 == 0);
  if (FIXED) __syncwarp();
  out[t] = kept[__ffs(even) - 1];  // <- race: kept
}

__global__ void warpBarrierForBlock(const int* in, int* out) {
  __shared__ int values[64];
  values[threadIdx.x] = in[threadIdx.x];  // <- race: values
  FIXED ? __syncthreads() : __syncwarp();
  out[threadIdx.x] = values[63 - threadIdx.x];  // <- race: values
}

__global__ void maskTooNarrow(const int* in, int* out) {
  __shared__ int values[32];
  const int t = threadIdx.x;
  values[t] = in[t];  // <- race: values
  __syncwarp(FIXED ? kAllLanes : 0xffffu << (t & 16));
  out[t] = values[t ^ 16];  // <- race: values
}

__global__ void tileTooNarrow(const int* in, int* out) {
  namespace cg = cooperative_groups;
  __shared__ int values[64];
  const auto tile = cg::tiled_partition<(FIXED ? 16 : 8)>(cg::this_thread_block());
  values[threadIdx.x] = in[threadIdx.x];  // <- race: values
  tile.sync();
  out[threadIdx.x] = values[threadIdx.x ^ 15];  // <- race: values
}
