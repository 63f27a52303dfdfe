// Shuffles whose pattern is not known beforehand, and the check of a collective's members.
#pragma once

#include "masks.h"
#include "routines.h"

enum class Shuffle { up, down, bfly, idx };

// A lane that is not here gives zero.
template <Shuffle kMode>
OFFLOAD_OUTLINE void shuffle(u32 lanes, const Lanes* operands, Lanes* results) {
  Lanes values, sources;
  u32 inRange = 0;
  for (int part = 0; part < 32 / kWidth; part++) {
    const vs32 lane = kLaneNumbers<vs32> + part * kWidth;
    const vs32 b = ((const vs32*)&operands[1])[part] & 31, c = ((const vs32*)&operands[2])[part];
    const vs32 segment = c >> 8 & 31, bound = (lane & segment) | (c & 31 & ~segment);
    const vs32 choices[] = {lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
    const vs32 wanted = choices[static_cast<int>(kMode)];
    const vs32 isInRange = kMode == Shuffle::up ? wanted >= bound : wanted <= bound;
    ((vs32*)&sources)[part] = isInRange ? wanted : lane;
    ((vu32*)&values)[part] = select(lanes >> part * kWidth, ((const vu32*)operands)[part], vu32{});
    inRange |= maskOf(isInRange) << part * kWidth;
  }
  for (int lane = 0; lane < 32; lane++)
    results[0].narrow[lane] = values.narrow[sources.narrow[lane]];
  results[1].predicate = inRange;
}

// The mask of the lanes that have that value.
OFFLOAD_INLINE u32 lanesWith(u32 value, const u32* values) {
  u32 lanes = 0;
  for (int at = 0; at < 32; at += kWidth)
    lanes |= maskOf(*(const vu32*)(values + at) == value) << at;
  return lanes;
}

OFFLOAD_INLINE void checkMembers(Work* work, u32 lanes, u32 members) {
  if (lanes & ~members) fail(work, lanes & ~members, {Fault::Kind::NotAMember, "", "", 0, members});
}

OFFLOAD_OUTLINE void checkMembers(Work* work, u32 lanes, const u32* members) {
  while (lanes != 0) {
    const u32 named = members[__builtin_ctz(lanes)], alike = lanesWith(named, members) & lanes;
    checkMembers(work, alike, named);
    lanes &= ~alike;
  }
}
