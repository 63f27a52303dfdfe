// The routines that tell the checker what other routines do. lib/ptx/check/instrument.ts pairs
// them.
#pragma once

#include "atomic-changes.h"
#include "checks.h"
#include "operands.h"
#include "warp.h"

namespace checks {

// Tells of one lane's access. `value` is what it writes.
OFFLOAD_OUTLINE void tellOfLane(Work* work, Kind kind, u32 lane, u64 address, u32 bytes,
                                u32 alignment, const void* value = nullptr) {
  Access access = describe(work, kind, work->trail.site, 1, bytes);
  access.firstThread += lane;
  access.alignment = alignment, access.address = address, access.values = value;
  work->checker->access(work->checker, &access);
}

template <class Change>
constexpr Kind kKindOf = Change::kCompares ? Kind::CompareAndSwap : Kind::Atomic;
template <class T>
constexpr Kind kKindOf<atomics::Exchange<T>> = Kind::Exchange;

template <class Change>
OFFLOAD_INLINE void atomic(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  constexpr Form kForm{kKindOf<Change>, Space::Generic, sizeof(typename Change::Bits), 1};
  scattered(work, kForm, work->trail.site, lanes, 0, operands);
}

template <class Change>
OFFLOAD_INLINE void atomicInShared(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  constexpr Form kForm{kKindOf<Change>, Space::Shared, sizeof(typename Change::Bits), 1};
  scattered(work, kForm, work->trail.site, lanes, 0, operands);
}

// The operands are the address of a load, and the condition on which its value is used.
template <Space kSpace, u8 kBytes, s64 kOffset, bool kWhen>
OFFLOAD_INLINE void readIf(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  lanes &= kWhen ? operands[1].predicate : ~operands[1].predicate;
  if (lanes == 0) return;
  scattered(work, {Kind::Read, kSpace, kBytes, 1}, work->trail.site, lanes, kOffset, operands);
}

template <Scope kScope>
OFFLOAD_INLINE void fence(Work* work, u32 lanes, const Lanes*, Lanes*) {
  work->checker->fence(work->checker, work->trail.firstThread, lanes, kScope);
}

// The operand is the members, which may differ among the lanes.
OFFLOAD_OUTLINE void syncWarp(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  while (lanes != 0) {
    const u32 members = operands->narrow[__builtin_ctz(lanes)];
    work->checker->passWarpBarrier(work->checker, work->trail.firstThread, members);
    lanes &= ~lanesWith(members, operands->narrow);
  }
}

// The operands are what malloc returned, and the size that it was asked for.
OFFLOAD_OUTLINE void allocated(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    const u64 block = operands[0].wide[lane];
    if (block != 0) work->checker->allocated(work->checker, block, operands[1].wide[lane]);
  }
}

// An mbarrier is also a word of shared memory, so using one that nothing has set up is a finding.
OFFLOAD_OUTLINE void initializeMbarrier(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    const u64 count = operands[1].narrow[lane];
    tellOfLane(work, Kind::Write, lane, operands->wide[lane], 8, 8, &count);
  }
}

OFFLOAD_OUTLINE void releaseMbarrier(Work* work, u32 lane, u64 address) {
  tellOfLane(work, Kind::Atomic, lane, address, 8, 8);
  work->checker->release(work->checker, work->trail.firstThread + lane, 1, address);
}

template <bool kDrops>
OFFLOAD_OUTLINE void arriveAtMbarrier(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) releaseMbarrier(work, lane, operands->wide[lane]);
}

template <class State>
OFFLOAD_OUTLINE void testMbarrier(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  scattered(work, {Kind::VolatileRead, Space::Global, 8, 1}, work->trail.site, lanes, 0, operands);
}

// The operands begin with whether the phase is over, and the barrier.
template <class State>
OFFLOAD_OUTLINE void leaveMbarrier(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes & operands->predicate) {
    work->checker->acquire(work->checker, work->trail.firstThread + lane, 1,
                           operands[1].wide[lane]);
  }
}

// Tells of a copy of at most 16 bytes, whose source may be shorter. The source is read here, so
// that a bad address faults outside the checker.
OFFLOAD_OUTLINE void tellOfCopy(Work* work, u32 lane, u64 to, u32 bytes, u64 from, u32 fromBytes) {
  u8 value[16] = {};
  if (fromBytes != 0) tellOfLane(work, Kind::Read, lane, from, fromBytes, bytes);
  for (u32 at = 0; at < fromBytes; at++) value[at] = reinterpret_cast<const u8*>(from)[at];
  tellOfLane(work, Kind::Write, lane, to, bytes, bytes, value);
}

template <u32 kBytes>
OFFLOAD_OUTLINE void paddedCopy(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    const u32 size = operands[2].narrow[lane];
    tellOfCopy(work, lane, readAddress<s32>(work, operands, lane), kBytes, operands[1].wide[lane],
               size < kBytes ? size : kBytes);
  }
}

template <bool kHasBarrier>
OFFLOAD_OUTLINE void bulkCopy(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    for (u64 at = 0; at + 16 <= operands[2].narrow[lane]; at += 16) {
      tellOfCopy(work, lane, operands[0].wide[lane] + at, 16, operands[1].wide[lane] + at, 16);
    }
    if constexpr (kHasBarrier) releaseMbarrier(work, lane, operands[3].wide[lane]);
  }
}

}  // namespace checks
