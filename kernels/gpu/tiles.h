// On a GPU, a block goes through its piece a tile at a time. Each thread takes a few neighbouring
// elements of the tile, its items, with as few loads as it can.
#pragma once

#include <gpu-offload/collectives.h>

#include "../pieces.h"

constexpr int kThreads = 256;
// For floats that is 32 bytes, which is the unit that a GPU fetches from memory.
constexpr int kItems = 8;
constexpr int kTile = kThreads * kItems;

// The alignment lets the compiler copy it with vector instructions, of up to 16 bytes each.
template <class T, int kCount = kItems>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Items {
  T item[kCount];
};

// A subarray may start anywhere, and a misaligned vector access would fault.
template <class Vector>
__device__ inline bool isAligned(const void* address) {
  return reinterpret_cast<unsigned long long>(address) % alignof(Vector) == 0;
}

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

// This thread's share, when the block splits `count` things into consecutive ranges.
__device__ inline Range ownShare(int count) {
  const int length = (count + kThreads - 1) / kThreads;
  return {threadIdx.x * length, lesser<Index>((threadIdx.x + 1) * length, count)};
}

// Combines get(0) to get(count - 1) in order, with the whole block. It serves the few totals of
// the pieces.
template <class T, class Op, class Get>
__device__ inline T foldInBlock(int count, T identity, Op op, Get get) {
  const Range share = ownShare(count);
  T total = identity;
#pragma unroll 1
  for (Index i = share.begin; i < share.end; i++) total = op(total, get(i));
  return offload::blockReduce(total, op);
}

// The sum of the first `count` of the pieces' counts.
__device__ inline Index sumCounts(int count, const Index* counts) {
  return foldInBlock(count, Index(0), offload::Sum{}, [=](Index i) { return counts[i]; });
}
