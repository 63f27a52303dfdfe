// Reductions and scans over the threads of a warp or a block, for warps of 32 or 64 lanes and
// blocks of any shape.
//
// - Every thread of the warp or block must make the call, so none may have returned.
// - `op` must be associative. It need not commute: values are combined in the order of the threads,
//   and grouped alike in every run.
// - A value may be a number or a plain struct.
#pragma once

#include "operators.h"
#include "philox.h"

namespace offload {

// NVIDIA's warpSize is not a constant, and loops over it would not be unrolled.
__device__ inline int warpWidth() {
#if defined(__CUDA_ARCH__) && !defined(__HIP__)
  return 32;
#else
  return warpSize;
#endif
}

namespace detail {

constexpr unsigned kEveryLane = 0xffffffff;
constexpr int kMostWarps = 32;

__device__ inline int threadCount() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline int threadRank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline int laneRank() { return threadRank() & (warpWidth() - 1); }
__device__ inline int warpRank() { return unsigned(threadRank()) / warpWidth(); }

// The last warp of a block may be short.
__device__ inline int lastLane() {
  const int rest = threadCount() - warpRank() * warpWidth();
  return (rest < warpWidth() ? rest : warpWidth()) - 1;
}

// A shuffle moves 32 bits, so a value goes word by word.
template <class T, class Shuffle>
__device__ inline T shuffleWords(T value, Shuffle shuffle) {
  constexpr int kWords = (sizeof(T) + 3) / 4;
  unsigned words[kWords] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int at = 0; at < kWords; at++) words[at] = shuffle(words[at]);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <class T>
__device__ inline T fromLaneBelow(T value, int distance) {
  return shuffleWords(value,
                      [=](unsigned word) { return __shfl_up_sync(kEveryLane, word, distance); });
}

template <class T>
__device__ inline T fromLane(T value, int lane) {
  return shuffleWords(value, [=](unsigned word) { return __shfl_sync(kEveryLane, word, lane); });
}

template <class T>
struct alignas(T) Storage {
  unsigned char bytes[sizeof(T)];
};

template <class T>
struct WarpTotals {
  T before;  // of the earlier warps. It means nothing in the first warp.
  T all;
};

// Takes each warp's inclusive scan, whose last lane holds that warp's total.
template <class T, class Op>
__device__ inline WarpTotals<T> combineWarps(T scanned, Op op) {
  // These are bytes, since clang refuses shared variables of a type with initializers.
  __shared__ Storage<T> storage[kMostWarps];
  T* const ofWarp = reinterpret_cast<T*>(storage);
  if (laneRank() == lastLane()) ofWarp[warpRank()] = scanned;
  __syncthreads();
  WarpTotals<T> totals{ofWarp[0], ofWarp[0]};
  for (int warp = 1; warp * warpWidth() < threadCount(); warp++) {
    if (warp == warpRank()) totals.before = totals.all;
    totals.all = op(totals.all, ofWarp[warp]);
  }
  // The next call overwrites the array.
  __syncthreads();
  return totals;
}

}  // namespace detail

// Combines the values of the lanes up to and including this one.
template <class T, class Op = Sum>
__device__ inline T warpInclusiveScan(T value, Op op = {}) {
#pragma unroll
  for (int distance = 1; distance < warpWidth(); distance *= 2) {
    const T below = detail::fromLaneBelow(value, distance);
    if (detail::laneRank() >= distance) value = op(below, value);
  }
  return value;
}

// Combines the values of the lanes before this one. The first lane gets `identity`.
template <class T, class Op = Sum>
__device__ inline T warpExclusiveScan(T value, T identity, Op op = {}) {
  const T below = detail::fromLaneBelow(warpInclusiveScan(value, op), 1);
  return detail::laneRank() == 0 ? identity : below;
}

// Combines the values of the whole warp. Every lane gets the result.
template <class T, class Op = Sum>
__device__ inline T warpReduce(T value, Op op = {}) {
  return detail::fromLane(warpInclusiveScan(value, op), detail::lastLane());
}

// Combines the values of the threads up to and including this one.
template <class T, class Op = Sum>
__device__ inline T blockInclusiveScan(T value, Op op = {}) {
  const T scanned = warpInclusiveScan(value, op);
  const T before = detail::combineWarps(scanned, op).before;
  return detail::warpRank() == 0 ? scanned : op(before, scanned);
}

// Combines the values of the threads before this one. The first thread gets `identity`. If there is
// a `total`, it gets what blockReduce would give.
template <class T, class Op = Sum>
__device__ inline T blockExclusiveScan(T value, T identity, Op op = {}, T* total = nullptr) {
  const T scanned = warpInclusiveScan(value, op);
  const T below = detail::fromLaneBelow(scanned, 1);
  const detail::WarpTotals<T> totals = detail::combineWarps(scanned, op);
  if (total != nullptr) *total = totals.all;
  if (detail::warpRank() == 0) return detail::laneRank() == 0 ? identity : below;
  return detail::laneRank() == 0 ? totals.before : op(totals.before, below);
}

// Combines the values of the whole block. Every thread gets the result.
template <class T, class Op = Sum>
__device__ inline T blockReduce(T value, Op op = {}) {
  return detail::combineWarps(warpInclusiveScan(value, op), op).all;
}

}  // namespace offload
