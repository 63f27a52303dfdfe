// On a GPU, a block goes through its piece a tile at a time. Each thread takes a few neighbouring
// elements of the tile, its items, with as few loads as it can.
#pragma once

#include <gpu-offload/collectives.h>

#include "../items.h"
#include "../pieces.h"

constexpr int kThreads = 256;
// For floats that is 32 bytes, which is the unit that a GPU fetches from memory.
constexpr int kItems = 8;
constexpr int kTile = kThreads * kItems;

// Reads the items from `first` on. Those at or past `end` are zero.
template <int kCount = kItems, class T>
__device__ inline Items<T, kCount> loadItems(const T* array, Index first, Index end) {
  using Vector = Items<T, kCount>;
  if (first + kCount <= end && isAligned<Vector>(array + first)) {
    return *reinterpret_cast<const Vector*>(array + first);
  }
  Vector items;
#pragma unroll
  for (int at = 0; at < kCount; at++) items.item[at] = first + at < end ? array[first + at] : T(0);
  return items;
}

template <class T, int kCount>
__device__ inline void storeItems(T* array, Index first, Index end, Items<T, kCount> items) {
  using Vector = Items<T, kCount>;
  if (first + kCount <= end && isAligned<Vector>(array + first)) {
    *reinterpret_cast<Vector*>(array + first) = items;
    return;
  }
#pragma unroll
  for (int at = 0; at < kCount; at++) {
    if (first + at < end) array[first + at] = items.item[at];
  }
}

// Combines get(0) to get(count - 1) in order, with the whole block. It serves the few totals of
// the pieces.
template <class T, class Op, class Get>
__device__ inline T foldInBlock(int count, T identity, Op op, Get get) {
  const int share = (count + kThreads - 1) / kThreads;
  const int begin = threadIdx.x * share, end = lesser(begin + share, count);
  T total = identity;
#pragma unroll 1
  for (int i = begin; i < end; i++) total = op(total, get(i));
  return offload::blockReduce(total, op);
}

// The sum of the first `count` of the pieces' counts.
__device__ inline Index sumCounts(int count, const Index* counts) {
  return foldInBlock(count, Index(0), offload::Sum{}, [=](Index i) { return counts[i]; });
}
