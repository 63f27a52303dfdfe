// match, redux and elect. The first operand is each lane's members, and any second is its value.
#pragma once

#include "atomic-changes.h"

namespace collectives {

template <class T>
OFFLOAD_INLINE u32 lanesHolding(T value, const Lanes* values) {
  u32 mask = 0;
  for (u32 lane = 0; lane < 32; ++lane) mask |= u32{readLane<T>(values, lane) == value} << lane;
  return mask;
}

OFFLOAD_INLINE void give(u32 lanes, u32 result, Lanes* results) {
  for (u32 lane = 0; lane < 32; ++lane) {
    results->narrow[lane] = lanes >> lane & 1 ? result : results->narrow[lane];
  }
}

// Calls `visit` with each set of lanes that have named the same members.
template <class Visit>
OFFLOAD_INLINE void eachGroup(u32 lanes, const Lanes* members, Visit visit) {
  while (lanes) {
    const u32 group = lanes & lanesHolding(members->narrow[__builtin_ctz(lanes)], members);
    visit(group);
    lanes ^= group;
  }
}

// The lanes of the group whose value is that of its first.
template <class T>
OFFLOAD_INLINE u32 peersOfFirst(u32 group, const Lanes* values) {
  return group & lanesHolding(readLane<T>(values, __builtin_ctz(group)), values);
}

template <class T>
OFFLOAD_OUTLINE void matchAny(Work*, u32 lanes, const Lanes* operands, Lanes* results) {
  eachGroup(lanes, operands, [=](u32 group) {
    while (group) {
      const u32 peers = peersOfFirst<T>(group, operands + 1);
      give(peers, peers, results);
      group ^= peers;
    }
  });
}

template <class T>
OFFLOAD_OUTLINE void matchAll(Work*, u32 lanes, const Lanes* operands, Lanes* results) {
  eachGroup(lanes, operands, [=](u32 group) {
    give(group, peersOfFirst<T>(group, operands + 1) == group ? group : 0, results);
  });
}

template <class Change>
OFFLOAD_OUTLINE void reduce(Work*, u32 lanes, const Lanes* operands, Lanes* results) {
  using T = typename Change::Bits;
  eachGroup(lanes, operands, [=](u32 group) {
    T total = readLane<T>(operands + 1, __builtin_ctz(group));
    for (u32 rest = group & (group - 1); rest; rest &= rest - 1) {
      total = Change::apply(total, readLane<T>(operands + 1, __builtin_ctz(rest)));
    }
    give(group, total, results);
  });
}

OFFLOAD_OUTLINE void elect(Work*, u32 lanes, const Lanes* operands, Lanes* results) {
  eachGroup(lanes, operands, [=](u32 group) { give(group, __builtin_ctz(group), results); });
}

}  // namespace collectives
