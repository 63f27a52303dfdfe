// Shuffles whose pattern is not known beforehand, and the check of a collective's members.
#pragma once

#include "routines.h"

enum class Shuffle { up, down, bfly, idx };

// A lane that is not here gives zero.
template <Shuffle kMode>
OFFLOAD_OUTLINE void shuffle(u32 lanes, const Lanes* operands, Lanes* results) {
  u32 inRange = 0;
  for (s32 lane = 0; lane < 32; lane++) {
    const s32 b = operands[1].narrow[lane] & 31, c = operands[2].narrow[lane];
    const s32 segment = c >> 8 & 31, bound = (lane & segment) | (c & 31 & ~segment);
    const s32 sources[] = {lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
    const s32 wanted = sources[static_cast<int>(kMode)];
    const bool isInRange = kMode == Shuffle::up ? wanted >= bound : wanted <= bound;
    const s32 source = isInRange ? wanted : lane;
    results[0].narrow[lane] = operands[0].narrow[source] & -(lanes >> source & 1);
    inRange |= u32{isInRange} << lane;
  }
  results[1].predicate = inRange;
}

OFFLOAD_INLINE void checkMembers(Work* work, u32 lanes, u32 members) {
  if (lanes & ~members) fail(work, lanes & ~members, {Fault::Kind::NotAMember, "", "", 0, members});
}

OFFLOAD_OUTLINE void checkMembers(Work* work, u32 lanes, const u32* members) {
  for (; lanes != 0; lanes &= lanes - 1) {
    checkMembers(work, lanes & -lanes, members[__builtin_ctz(lanes)]);
  }
}
