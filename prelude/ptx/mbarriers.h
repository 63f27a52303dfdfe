// mbarrier. The first operand is the barrier's address, which is the host's.
#pragma once

#include "operands.h"

namespace mbarriers {

// A barrier's 64 bits, which also serve as the state that an arrival gives.
struct Barrier {
  u32 phase;
  u32 expected;
  u32 pending;
  s32 transactions;

  // The manual gives each count 20 bits. But NVIDIA's own headers use 30 before sm_90, where there
  // are no transactions. So a large barrier spends the bits of those on its other counts.
  static constexpr u32 kSmallBits = 20, kLargeBits = 31;

  static Barrier from(u64 word) {
    const bool isLarge = word & 2;
    const u32 bits = isLarge ? kLargeBits : kSmallBits, mask = (1u << bits) - 1;
    return {u32(word & 1), u32(word >> 2) & mask, u32(word >> (2 + bits)) & mask,
            isLarge ? 0 : s32(s64(word) >> (2 + 2 * kSmallBits))};
  }

  u64 toWord(Work* work) const {
    const bool isLarge = (expected | pending) >> kSmallBits;
    const u32 bits = isLarge ? kLargeBits : kSmallBits;
    const s32 most = isLarge ? 0 : (1 << kSmallBits) - 1;
    if ((expected | pending) >> bits || transactions > most || transactions < -most) {
      failBecause(work, "it took a count of an mbarrier out of its range");
    }
    return phase | isLarge << 1 | u64{expected} << 2 | u64{pending} << (2 + bits) |
           u64(transactions) << (2 + 2 * kSmallBits);
  }
};

OFFLOAD_INLINE u64* wordOf(Work* work, const Lanes* addresses, u32 lane) {
  const u64 address = addresses->wide[lane];
  if (!isInShared(work, address)) failBecause(work, "it used an mbarrier outside shared memory");
  return alignedPointer<u64>(work, address);
}

// Changes the counts, and begins the next phase if that completes this one. Gives the old word.
static inline u64 update(Work* work, u64* word, u32 arrivals, u32 drops, u32 transactions) {
  const u64 old = *word;
  Barrier barrier = Barrier::from(old);
  if (arrivals > barrier.pending) {
    failBecause(work, "it arrived at an mbarrier more often than the phase expects");
  }
  barrier.expected -= drops;
  barrier.pending -= arrivals;
  barrier.transactions += transactions;
  if (barrier.pending == 0 && barrier.transactions == 0) {
    barrier.phase ^= 1;
    barrier.pending = barrier.expected;
  }
  *word = barrier.toWord(work);
  return old;
}

// The second operand is the count of arrivals in each phase.
OFFLOAD_OUTLINE void initialize(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    const u32 count = operands[1].narrow[lane];
    *wordOf(work, operands, lane) = Barrier{0, count, count, 0}.toWord(work);
  }
}

// The other operands are the arrivals, and what to add to the count of transactions.
template <bool kDrops>
OFFLOAD_OUTLINE void arrive(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    const u32 arrivals = operands[1].narrow[lane];
    results->wide[lane] = update(work, wordOf(work, operands, lane), arrivals,
                                 kDrops ? arrivals : 0, operands[2].narrow[lane]);
  }
}

// Says whether a phase is over. The second operand's lowest bit is the phase's parity.
template <class State>
OFFLOAD_OUTLINE void test(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  u32 over = 0;
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    over |= u32((*wordOf(work, operands, lane) ^ readLane<State>(operands + 1, lane)) & 1) << lane;
  }
  results->predicate = over;
}

// The only operand is a state.
OFFLOAD_OUTLINE void pendingCount(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    results->narrow[lane] = Barrier::from(operands->wide[lane]).pending;
  }
}

}  // namespace mbarriers
