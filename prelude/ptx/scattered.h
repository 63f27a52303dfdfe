// Loads and stores whose lanes have any addresses. Each lane moves a row of kCount Ts. `io` holds
// the addresses, followed by a register for each element of the row.
#pragma once

#include "memory.h"

// Leaves the host's address for each lane in the trail. An idle lane gets that of the first active
// one, so a load need not skip it. Returns whether the rows lie side by side.
template <int kLanes, bool kIsShared>
OFFLOAD_OUTLINE bool aim(Work* work, u32 lanes, s64 offset, u32 rowBytes, const Lanes* bases) {
  const u32 first = __builtin_ctz(lanes);
  const u64 origin = (kIsShared ? reinterpret_cast<u64>(work->shared) : 0) + offset;
  const u64 firstAddress = origin + (kIsShared ? s32(bases->narrow[first]) : bases->wide[first]);
  hu64 adjacent = firstAddress + (kLaneNumbers<hu64> - first) * rowBytes;
  u32 strays = 0;
  for (int part = 0; part < 2 * kLanes / kWidth; part++) {
    const int lane = part * kWidth / 2;
    const hu64 addresses = origin + (kIsShared ? (hu64)convert<s64>(((const hs32*)bases)[part])
                                               : ((const hu64*)bases)[part]);
    ((hu64*)work->trail.addresses)[part] = select(lanes >> lane, addresses, hu64{} + firstAddress);
    strays |= maskOf(addresses != adjacent) << lane;
    adjacent += rowBytes * kWidth / 2;
  }
  return (strays & lanes) == 0;
}

// The address that lane 0 would have, if the rows lie side by side.
OFFLOAD_INLINE u64 startOfRows(const Work* work, u32 lanes, u32 rowBytes) {
  return work->trail.addresses[__builtin_ctz(lanes)] - __builtin_ctz(lanes) * rowBytes;
}

template <class T, int... kAt>
OFFLOAD_INLINE Part<T> gatherPart(const u64* addresses, Indices<kAt...>) {
  return Part<T>{ElementOf<Part<T>>(read<T>(addresses[kAt]))...};
}

using Quad = Vector<u32, 4>;

// Joins the rows of every fourth lane.
template <int kQuads = kWidth / 4>
OFFLOAD_INLINE Vector<u32, 4 * kQuads> readQuads(const u64* addresses) {
  if constexpr (kQuads == 1) {
    return read<Quad>(*addresses);
  } else {
    return join(readQuads<kQuads / 2>(addresses), readQuads<kQuads / 2>(addresses + 2 * kQuads));
  }
}

// Transposes each square of four lanes by four vectors.
template <int... kAt>
OFFLOAD_INLINE void transposeQuads(vu32 (&v)[4], Indices<kAt...>) {
  for (int round = 0; round < 2; round++) {
    const vu32 a = v[0], b = v[1], c = v[2], d = v[3];
    v[0] = permute<(kAt & ~3) + (kAt & 3) / 2 + kAt % 2 * kWidth...>(a, c);
    v[1] = permute<(kAt & ~3) + (kAt & 3) / 2 + kAt % 2 * kWidth + 2 ...>(a, c);
    v[2] = permute<(kAt & ~3) + (kAt & 3) / 2 + kAt % 2 * kWidth...>(b, d);
    v[3] = permute<(kAt & ~3) + (kAt & 3) / 2 + kAt % 2 * kWidth + 2 ...>(b, d);
  }
}

template <class T>
OFFLOAD_INLINE ElementOf<Part<T>>& laneOf(Lanes& values, u32 lane) {
  return reinterpret_cast<ElementOf<Part<T>>*>(&values)[lane];
}

template <class T, int kCount, int kLanes, bool kIsShared>
OFFLOAD_OUTLINE void gather(Work* work, u32 lanes, s64 offset, Lanes* io) {
  constexpr int kStep = kLanesOf<Part<T>>;
  const bool isAdjacent = aim<kLanes, kIsShared>(work, lanes, offset, kCount * sizeof(T), io);
  const u64* const addresses = work->trail.addresses;
  Lanes* const results = io + 1;
  if constexpr (kCount == 1) {
    const u64 start = startOfRows(work, lanes, sizeof(T));
    for (int lane = 0; lane < kLanes; lane += kStep) {
      ((Part<T>*)results)[lane / kStep] = isAdjacent
                                              ? loadSome<T>(start + lane * sizeof(T), lanes >> lane)
                                              : gatherPart<T>(addresses + lane, IndicesTo<kStep>{});
    }
  } else if constexpr (kCount == 4 && sizeof(T) == 4) {
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const u64* const from = addresses + lane;
      vu32 rows[4] = {readQuads(from), readQuads(from + 1), readQuads(from + 2),
                      readQuads(from + 3)};
      transposeQuads(rows, IndicesTo<kWidth>{});
      for (int at = 0; at < 4; at++) ((vu32*)&results[at])[lane / kStep] = rows[at];
    }
  } else {
    for (int lane = 0; lane < kLanes; lane++) {
      // The row is read in one piece, since another thread may be writing it.
      const auto row =
          reinterpret_cast<const volatile Unaligned<Vector<T, kCount>>*>(addresses[lane])->value;
      for (int at = 0; at < kCount; at++) laneOf<T>(results[at], lane) = row[at];
    }
  }
}

// Lanes store in order, so the last one wins.
template <class T, int kCount, int kLanes, bool kIsShared>
OFFLOAD_OUTLINE void scatter(Work* work, u32 lanes, s64 offset, Lanes* io) {
  constexpr int kStep = kLanesOf<Part<T>>;
  const bool isAdjacent = aim<kLanes, kIsShared>(work, lanes, offset, kCount * sizeof(T), io);
  Lanes* const values = io + 1;
  if (kCount == 1 && isAdjacent) {
    const u64 start = startOfRows(work, lanes, sizeof(T));
    for (int lane = 0; lane < kLanes; lane += kStep) {
      storeSome<T>(start + lane * sizeof(T), lanes >> lane, ((Part<T>*)values)[lane / kStep]);
    }
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1) {
    const u32 lane = __builtin_ctz(lanes);
    if constexpr (kCount == 1) {
      write<T>(work->trail.addresses[lane], laneOf<T>(*values, lane));
    } else {
      Vector<T, kCount> row;
      for (int at = 0; at < kCount; at++) row[at] = laneOf<T>(values[at], lane);
      reinterpret_cast<volatile Unaligned<decltype(row)>*>(work->trail.addresses[lane])->value =
          row;
    }
  }
}
