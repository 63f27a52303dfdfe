// Loads and stores whose lanes have any addresses. Each lane moves a row of kCount Ts. `io` holds
// the addresses, followed by a register for each element of the row.
#pragma once

#include "rows.h"

// Leaves the host's address for each lane in the trail. An idle lane gets that of the first active
// one, so a load need not skip it. Returns whether the addresses are `bytes` apart.
template <int kLanes, bool kIsShared>
OFFLOAD_OUTLINE bool aim(Work* work, u32 lanes, s64 offset, u32 bytes, const Lanes* bases) {
  const u32 first = __builtin_ctz(lanes);
  const u64 origin = (kIsShared ? reinterpret_cast<u64>(work->shared) : 0) + offset;
  const u64 firstAddress = origin + (kIsShared ? s32(bases->narrow[first]) : bases->wide[first]);
  hu64 adjacent = firstAddress + (kLaneNumbers<hu64> - first) * bytes;
  u32 strays = 0;
  for (int part = 0; part < 2 * kLanes / kWidth; part++) {
    const int lane = part * kWidth / 2;
    const hu64 addresses = origin + (kIsShared ? (hu64)convert<s64>(((const hs32*)bases)[part])
                                               : ((const hu64*)bases)[part]);
    ((hu64*)work->trail.addresses)[part] = select(lanes >> lane, addresses, hu64{} + firstAddress);
    strays |= maskOf(addresses != adjacent) << lane;
    adjacent += bytes * kWidth / 2;
  }
  return (strays & lanes) == 0;
}

// The address that lane 0 would have, if the values lie side by side.
OFFLOAD_INLINE u64 startOfValues(const Work* work, u32 lanes, u32 bytes) {
  return work->trail.addresses[__builtin_ctz(lanes)] - __builtin_ctz(lanes) * bytes;
}

template <class T, int kCount, int kLanes, bool kIsShared>
OFFLOAD_OUTLINE void gather(Work* work, u32 lanes, s64 offset, Lanes* io) {
  constexpr int kStep = kLanesOf<Part<T>>;
  if (aim<kLanes, kIsShared>(work, lanes, offset, sizeof(T), io) && kCount == 1) {
    const u64 start = startOfValues(work, lanes, sizeof(T));
    for (int lane = 0; lane < kLanes; lane += kStep) {
      ((Part<T>*)&io[1])[lane / kStep] = loadSome<T>(start + lane * sizeof(T), lanes >> lane);
    }
  } else {
    readRows<T, kCount, kLanes>(work->trail.addresses, io + 1);
  }
}

template <class T, int kCount, int kLanes, bool kIsShared>
OFFLOAD_OUTLINE void scatter(Work* work, u32 lanes, s64 offset, Lanes* io) {
  constexpr int kStep = kLanesOf<Part<T>>;
  if (aim<kLanes, kIsShared>(work, lanes, offset, sizeof(T), io) && kCount == 1) {
    const u64 start = startOfValues(work, lanes, sizeof(T));
    for (int lane = 0; lane < kLanes; lane += kStep) {
      storeSome<T>(start + lane * sizeof(T), lanes >> lane, ((Part<T>*)&io[1])[lane / kStep]);
    }
  } else {
    writeRows<T, kCount, kLanes>(work->trail.addresses, lanes, io + 1);
  }
}
