// Loads and stores whose lanes are a known number of bytes apart. `io` has a register for each
// element of a row. The lanes of `wrapped` are `wrap` bytes further on, as affine.ts explains.
#pragma once

#include "rows.h"

template <u32 kStride>
struct Strided {
  u64 operator[](u64 lane) const { return start + lane * kStride; }
  u64 start;
};

// Whole vectors can be moved if the rows are side by side, and then rearranged.
template <class T, int kCount, u32 kStride>
constexpr bool kIsDense = sizeof(T) == 4 && (kCount == 2 || kCount == 4) && kStride == 4 * kCount;

template <int kOdd, int... kAt>
OFFLOAD_INLINE vu32 alternate(vu32 a, vu32 b, Indices<kAt...>) {
  return permute<(2 * kAt + kOdd)...>(a, b);
}

// Undoes zipAll for whole vectors.
template <int kCount>
OFFLOAD_INLINE void unzipAll(vu32 (&v)[kCount]) {
  if constexpr (kCount == 2) {
    const vu32 a = v[0], b = v[1];
    v[0] = alternate<0>(a, b, IndicesTo<kWidth>{}), v[1] = alternate<1>(a, b, IndicesTo<kWidth>{});
  } else {
    vu32 low[] = {v[0], v[1]}, high[] = {v[2], v[3]};
    unzipAll(low), unzipAll(high);
    vu32 even[] = {low[0], high[0]}, odd[] = {low[1], high[1]};
    unzipAll(even), unzipAll(odd);
    v[0] = even[0], v[1] = odd[0], v[2] = even[1], v[3] = odd[1];
  }
}

template <class T, int kCount, int kLanes, u32 kStride>
OFFLOAD_OUTLINE void loadStrided(Work* work, u32 lanes, u64 start, u32 wrapped, u64 wrap,
                                 Lanes* io) {
  if ((lanes & ~wrapped) != ~0u >> (32 - kLanes)) {
    OFFLOAD_EACH_LANE(work, lane, lanes) {
      readRow<T, kCount>(startOfLane(work, lane, start, wrapped, wrap) + lane * kStride, io, lane);
    }
    work->trail.lanes = lanes;
  } else if constexpr (kIsDense<T, kCount, kStride>) {
    for (int part = 0; part < kLanes / kWidth; part++, start += kWidth * kStride) {
      vu32 v[kCount];
      OFFLOAD_UNROLL for (int at = 0; at < kCount; at++) v[at] =
          read<vu32>(start + at * sizeof(vu32));
      unzipAll(v);
      OFFLOAD_UNROLL for (int at = 0; at < kCount; at++)((vu32*)&io[at])[part] = v[at];
    }
  } else {
    readRows<T, kCount, kLanes>(Strided<kStride>{start}, io);
  }
}

template <class T, int kCount, int kLanes, u32 kStride>
OFFLOAD_OUTLINE void storeStrided(Work* work, u32 lanes, u64 start, u32 wrapped, u64 wrap,
                                  Lanes* io) {
  if ((lanes & wrapped) != 0) {
    OFFLOAD_EACH_LANE(work, lane, lanes) {
      writeRow<T, kCount>(startOfLane(work, lane, start, wrapped, wrap) + lane * kStride, io, lane);
    }
    work->trail.lanes = lanes;
    return;
  }
  if constexpr (kIsDense<T, kCount, kStride>) {
    if (lanes == ~0u >> (32 - kLanes)) {
      for (int part = 0; part < kLanes / kWidth; part++, start += kWidth * kStride) {
        vu32 v[kCount];
        OFFLOAD_UNROLL for (int at = 0; at < kCount; at++) v[at] = ((vu32*)&io[at])[part];
        zipAll<kWidth>(v);
        OFFLOAD_UNROLL for (int at = 0; at < kCount; at++)
            write<vu32>(start + at * sizeof(vu32), v[at]);
      }
      return;
    }
  }
  writeRows<T, kCount, kLanes>(Strided<kStride>{start}, lanes, io);
}
