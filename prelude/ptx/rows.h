// Moves a row of kCount Ts for each lane, between memory and kCount registers. `Places` gives each
// lane's address, as an array does.
#pragma once

#include "memory.h"

template <class T>
OFFLOAD_INLINE ElementOf<Part<T>>& laneOf(Lanes& values, u32 lane) {
  return reinterpret_cast<ElementOf<Part<T>>*>(&values)[lane];
}

// A row is moved in one piece, since another thread may be using it.
template <class T, int kCount>
using Row = volatile Unaligned<Vector<T, kCount>>;

template <class T, int kCount>
OFFLOAD_INLINE void readRow(u64 address, Lanes* results, u32 lane) {
  if constexpr (kCount == 1) {
    laneOf<T>(*results, lane) = read<T>(address);
  } else {
    const auto row = reinterpret_cast<const Row<T, kCount>*>(address)->value;
    for (int at = 0; at < kCount; at++) laneOf<T>(results[at], lane) = row[at];
  }
}

template <class T, int kCount>
OFFLOAD_INLINE void writeRow(u64 address, Lanes* values, u32 lane) {
  if constexpr (kCount == 1) {
    write<T>(address, laneOf<T>(*values, lane));
  } else {
    Vector<T, kCount> row;
    for (int at = 0; at < kCount; at++) row[at] = laneOf<T>(values[at], lane);
    reinterpret_cast<Row<T, kCount>*>(address)->value = row;
  }
}

template <class T, class Places, int... kAt>
OFFLOAD_INLINE Part<T> readSingles(Places places, int first, Indices<kAt...>) {
  return Part<T>{ElementOf<Part<T>>(read<T>(places[first + kAt]))...};
}

using Quad = Vector<u32, 4>;

// Joins the rows of every fourth lane.
template <int kQuads = kWidth / 4, class Places>
OFFLOAD_INLINE Vector<u32, 4 * kQuads> readQuads(Places places, int first) {
  if constexpr (kQuads == 1) {
    return read<Quad>(places[first]);
  } else {
    return join(readQuads<kQuads / 2>(places, first),
                readQuads<kQuads / 2>(places, first + 2 * kQuads));
  }
}

// Takes lanes from `a` and `b` by turns, within each run of kRun lanes: its low half, or its high
// one.
template <int kRun, int kHalf, int... kAt>
OFFLOAD_INLINE vu32 zip(vu32 a, vu32 b, Indices<kAt...>) {
  return permute<(kAt / kRun * kRun + kAt % kRun / 2 + kHalf * kRun / 2 + kAt % 2 * kWidth)...>(a,
                                                                                                b);
}

// With runs of four, this transposes each square of four lanes by four vectors. With whole vectors,
// it turns registers into rows that lie side by side.
template <int kRun, int kCount>
OFFLOAD_INLINE void zipAll(vu32 (&v)[kCount]) {
  constexpr IndicesTo<kWidth> kLanes;
  if constexpr (kCount == 2) {
    const vu32 a = v[0], b = v[1];
    v[0] = zip<kRun, 0>(a, b, kLanes), v[1] = zip<kRun, 1>(a, b, kLanes);
  } else {
    vu32 even[] = {v[0], v[2]}, odd[] = {v[1], v[3]};
    zipAll<kRun>(even), zipAll<kRun>(odd);
    vu32 low[] = {even[0], odd[0]}, high[] = {even[1], odd[1]};
    zipAll<kRun>(low), zipAll<kRun>(high);
    v[0] = low[0], v[1] = low[1], v[2] = high[0], v[3] = high[1];
  }
}

// Every lane reads.
template <class T, int kCount, int kLanes, class Places>
OFFLOAD_INLINE void readRows(Places places, Lanes* results) {
  constexpr int kStep = kLanesOf<Part<T>>;
  for (int lane = 0; lane < kLanes; lane += kStep) {
    if constexpr (kCount == 1) {
      ((Part<T>*)results)[lane / kStep] = readSingles<T>(places, lane, IndicesTo<kStep>{});
    } else if constexpr (kCount == 4 && sizeof(T) == 4) {
      vu32 v[] = {readQuads(places, lane), readQuads(places, lane + 1), readQuads(places, lane + 2),
                  readQuads(places, lane + 3)};
      zipAll<4>(v);
      OFFLOAD_UNROLL for (int at = 0; at < 4; at++)((vu32*)&results[at])[lane / kStep] = v[at];
    } else {
      for (int at = lane; at < lane + kStep; at++) readRow<T, kCount>(places[at], results, at);
    }
  }
}

// Lanes store in order, so the last one wins.
template <class T, int kCount, int kLanes, class Places>
OFFLOAD_INLINE void writeRows(Places places, u32 lanes, Lanes* values) {
  if constexpr (kCount == 4 && sizeof(T) == 4) {
    vu32 squares[kLanes / kWidth][4];
    for (int part = 0; part < kLanes / kWidth; part++) {
      OFFLOAD_UNROLL for (int at = 0; at < 4; at++) squares[part][at] = ((vu32*)&values[at])[part];
      zipAll<4>(squares[part]);
    }
    for (; lanes != 0; lanes &= lanes - 1) {
      const u32 lane = __builtin_ctz(lanes);
      write<Quad>(places[lane], ((Quad*)&squares[lane / kWidth][lane % 4])[lane % kWidth / 4]);
    }
  } else {
    for (; lanes != 0; lanes &= lanes - 1) {
      writeRow<T, kCount>(places[__builtin_ctz(lanes)], values, __builtin_ctz(lanes));
    }
  }
}
