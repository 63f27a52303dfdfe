// What threads do together. Each kernel writes a few values for each thread of one block.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "common.cuh"

namespace cg = cooperative_groups;

__device__ int rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

template <class... Values>
__device__ void report(int* out, Values... values) {
  out += rank() * sizeof...(values);
  ((*out++ = values), ...);
}

__global__ void shuffles(int width, int* out) {
  const int t = rank();
  const int picked = __shfl_sync(kAllLanes, t, 7 * t - 3, width);
  const int up = __shfl_up_sync(kAllLanes, (float)t, 3, width);
  const int down = __shfl_down_sync(kAllLanes, (double)t, 2, width);
  const int across = __shfl_xor_sync(kAllLanes, (long long)t << 32, 9, width) >> 32;
  report(out, picked, up, down, across);
}

#if __CUDA_ARCH__ < 800
// These GPUs have no instruction for a reduction, so every lane reads each of the others.
template <class T, class Combine>
__device__ T reduceLanes(unsigned lanes, T value, Combine combine) {
  T result = __shfl_sync(lanes, value, __ffs(lanes) - 1);
  for (unsigned rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1) {
    result = combine(result, __shfl_sync(lanes, value, __ffs(rest) - 1));
  }
  return result;
}
#define __reduce_add_sync(lanes, value) reduceLanes(lanes, value, Sum())
#define __reduce_max_sync(lanes, value) reduceLanes(lanes, value, Largest())
#define __reduce_min_sync(lanes, value) reduceLanes(lanes, value, cg::less<int>())
#define __reduce_xor_sync(lanes, value) reduceLanes(lanes, value, cg::bit_xor<unsigned>())
#endif

// Every third lane takes one branch, and the last warp may be partial.
__global__ void votes(const int* x, int* out) {
  const int t = rank(), value = x[t];
  const unsigned present = __ballot_sync(kAllLanes, true);
  const unsigned thirds = __ballot_sync(present, t % 3 == 0);
  if (t % 3 == 0) {
    const int any = __any_sync(thirds, value == 3), all = __all_sync(thirds, value != 3);
    const unsigned equal = __match_any_sync(thirds, value);
    report(out, thirds, any, all, equal, __reduce_add_sync(thirds, value));
  } else {
    const unsigned rest = present & ~thirds;
    int same;
    const unsigned matched = __match_all_sync(rest, t < 40, &same);
    const int least = __reduce_min_sync(rest, value - 2);
    const unsigned most = __reduce_max_sync(rest, unsigned(value - 2));
    report(out, matched, same != 0, least, most, __reduce_xor_sync(rest, unsigned(t)));
  }
}

__global__ void countingBarriers(int leaving, int* out) {
  const int t = rank();
  if (t >= leaving) return;
  const int count = __syncthreads_count(t % 3 == 0);
  const int all = __syncthreads_and(t < leaving), notAll = __syncthreads_and(t != 5);
  const int any = __syncthreads_or(t == 5), none = __syncthreads_or(t < 0);
  report(out, count, all != 0, notAll, any != 0, none);
}

__global__ void rotateInWarp(int* out) {
  __shared__ int values[64];
  const int t = rank();
  values[t] = t;
  for (int step = 0; step < 3; step++) {
    __syncwarp();
    const int next = values[(t & ~31) | ((t + 1) & 31)];
    __syncwarp();
    values[t] = next;
  }
  report(out, values[t]);
}

// One atomic for all the lanes that happen to be active.
__device__ int takeTicket(int* counter) {
  const unsigned active = __activemask(), lane = rank() % warpSize;
  const int leader = __ffs(active) - 1;
  int first = 0;
  if (lane == leader) first = atomicAdd(counter, __popc(active));
  return __shfl_sync(active, first, leader) + __popc(active & ((1u << lane) - 1));
}

__global__ void tickets(int* counters, int* out) {
  const unsigned atStart = __activemask();
  if (rank() % 4 == 0) {
    report(out, atStart, takeTicket(counters));
  } else {
    const cg::coalesced_group active = cg::coalesced_threads();
    int first = 0;
    if (active.thread_rank() == 0) first = atomicAdd(counters + 1, (int)active.size());
    report(out, atStart, active.shfl(first, 0) + active.thread_rank());
  }
}

// Each thread waits for the one after it, with no barrier.
__global__ void relay(int* out) {
  __shared__ int slot;
  volatile int& turn = slot;
  const int t = rank();
  if (t == 0) slot = blockDim.x - 1;
  __syncthreads();
  while (turn != t) {
  }
  __threadfence_block();
  out[t] = t + 1 == blockDim.x ? 0 : out[t + 1] + 1;
  __threadfence_block();
  turn = t - 1;
}

__device__ int sumOver(cg::thread_group group, int* scratch, int value) {
  scratch[group.thread_rank()] = value;
  group.sync();
  int total = 0;
  for (int other = 0; other < group.size(); other++) total += scratch[other];
  group.sync();
  return total;
}

__global__ void groups(int* out) {
  __shared__ int scratch[64];
  const cg::thread_block block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(warp);
  const int t = block.thread_rank();
  const int ofBlock = sumOver(block, scratch, t);
  const int ofFour = sumOver(cg::tiled_partition(block, 4), scratch + t / 4 * 4, t);
  const int largest = cg::reduce(warp, t, cg::greater<int>());
  const int before = cg::exclusive_scan(tile, t);
  const int below = tile.shfl_down(t, 3);
  const unsigned odd = tile.ballot(t % 3 == 0);
  cg::sync(block);
  report(out, ofBlock, ofFour, largest, before, below, odd, warp.meta_group_rank(),
         cg::this_grid().thread_rank());
}

__device__ __noinline__ int nest(int depth, int* shared) {
  if (depth == 0) return shared[(rank() + 1) % blockDim.x];
  shared[rank()] += depth;
  __syncthreads();
  const int deeper = nest(depth - 1, shared);
  __syncthreads();
  return deeper + 1;
}

struct Fence {
  __device__ ~Fence() { __syncthreads(); }
};

extern __shared__ int everywhere[];

__device__ void publish(int value) {
  Fence atTheEnd;
  everywhere[rank()] = value;
}

// The kernel itself names no barrier.
__global__ void hiddenBarriers(int* out) {
  publish(10 * rank());
  report(out, nest(3, everywhere));
}

__global__ void indices(int* out) {
  __shared__ int ranks[1024];
  const int size = blockDim.x * blockDim.y * blockDim.z;
  ranks[rank()] = rank();
  __syncthreads();
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  out[block * size + rank()] = block * size + ranks[size - 1 - rank()];
}
