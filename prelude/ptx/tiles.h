// The matrix instructions see a matrix as tiles of 8 rows. Each row is spread over four adjacent
// lanes, a quad, and each of those holds a run of adjacent elements. A run of narrow elements fills
// one register. An accumulator's run has two elements, and may take two registers.
#pragma once

#include "masks.h"
#include "operands.h"

namespace tiles {

// Alternates the elements of two vectors, from their elements kFirst on.
template <int kFirst, class V, int... kAt>
OFFLOAD_INLINE V zip(V a, V b, Indices<kAt...>) {
  return permute<kAt % 2 * kLanesOf<V> + kFirst + kAt / 2 ...>(a, b);
}

// Transposes a square matrix. Each round of zips rotates the bits of an element's place by one.
template <int kDone = 1, class V, int kRows, int... kAt>
OFFLOAD_INLINE void transpose(V (&rows)[kRows], Indices<kAt...> each) {
  if constexpr (kDone < kRows) {
    constexpr int kHalf = kRows / 2;
    const V zipped[] = {zip<kAt % 2 * kHalf>(rows[kAt / 2], rows[kHalf + kAt / 2], each)...};
    ((rows[kAt] = zipped[kAt]), ...);
    transpose<2 * kDone>(rows, each);
  }
}

template <class V, int kRows>
OFFLOAD_INLINE void transpose(V (&rows)[kRows]) {
  transpose(rows, IndicesTo<kRows>{});
}

// The registers of a lane that is absent would put garbage in the results of the others.
OFFLOAD_INLINE void needWholeWarp(Work* work, u32 lanes) {
  if (OFFLOAD_LIKELY(lanes == ~0u)) return;
  work->trail.lanes = lanes;
  failBecause(work, "it ran a matrix instruction without all 32 threads of its warp");
}

}  // namespace tiles
