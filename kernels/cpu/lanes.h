// On the CPU device, a block is one warp, which walks through its piece on one core.
//
// The ptx engine runs a warp's lanes as vectors, so there each lane takes every 32nd element. The
// cxx engine runs threads one after another, so there the first thread takes them all, in a loop
// that the C++ compiler vectorises.
#pragma once

#include "../pieces.h"

#ifndef __OFFLOAD_CXX__
#include <gpu-offload/collectives.h>
#endif

constexpr int kLanes = 32;

// Work that goes in order is left to this thread.
__device__ inline bool isFirstLane() { return threadIdx.x == 0; }

#ifdef __OFFLOAD_CXX__

// A kernel that calls the functions below begins by sending these threads away.
__device__ inline bool isSpareLane() { return !isFirstLane(); }

__device__ inline void meetLanes() {}

template <class Body>
__device__ inline void forEach(Range range, Body body) {
  for (Index i = range.begin; i < range.end; i++) body(i);
}

// A total for each lane lets the loop vectorise, and rounds as the ptx engine does.
template <class T, class Op, class Get>
__device__ inline T foldInLanes(Range range, T identity, Op op, Get get) {
  T totals[kLanes];
  for (int lane = 0; lane < kLanes; lane++) totals[lane] = identity;
  Index i = range.begin;
  for (; i + kLanes <= range.end; i += kLanes) {
    for (int lane = 0; lane < kLanes; lane++) totals[lane] = op(totals[lane], get(i + lane));
  }
  for (int lane = 0; i + lane < range.end; lane++) totals[lane] = op(totals[lane], get(i + lane));
  for (int width = kLanes / 2; width > 0; width /= 2) {
    for (int at = 0; at < width; at++) totals[at] = op(totals[2 * at], totals[2 * at + 1]);
  }
  return totals[0];
}

#else

__device__ inline bool isSpareLane() { return false; }

// After this, every lane sees what the first one wrote.
__device__ inline void meetLanes() { __syncwarp(); }

// All lanes take the same number of turns, so only the last few elements need a mask.
template <class Body>
__device__ inline void forEach(Range range, Body body) {
  Index i = range.begin;
#pragma unroll 1
  for (; i + kLanes <= range.end; i += kLanes) body(i + threadIdx.x);
  if (i + threadIdx.x < range.end) body(i + threadIdx.x);
}

// Combines get(i) for each index. The lanes take them out of order, so `op` must commute.
template <class T, class Op, class Get>
__device__ inline T foldInLanes(Range range, T identity, Op op, Get get) {
  T total = identity;
  forEach(range, [&](Index i) { total = op(total, get(i)); });
  return offload::warpReduce(total, op);
}

#endif

template <class T, class Op, class Get>
__device__ inline T foldInOrder(Range range, T identity, Op op, Get get) {
  T total = identity;
  for (Index i = range.begin; i < range.end; i++) total = op(total, get(i));
  return total;
}

// How many indices pass a test. A piece has fewer than 2^32.
template <class Test>
__device__ inline Index countWhere(Range range, Test test) {
  return foldInLanes(
      range, 0u, [](unsigned a, unsigned b) { return a + b; },
      [=](Index i) { return unsigned(test(i)); });
}
