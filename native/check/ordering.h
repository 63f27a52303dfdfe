// Which accesses happen before which, as the threads of the running block see it. The block has one
// clock, which ticks whenever any of them synchronise. It runs on from one block to the next.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "../prelude/check-abi.h"
#include "check/releases.h"
#include "check/shadow.h"

namespace offload::check {

using offload_abi::kWarpSize;

template <class Body>
void forEachThread(unsigned firstThread, uint32_t lanes, const Body& body) {
  for (; lanes != 0; lanes &= lanes - 1) body(firstThread + firstOf(lanes));
}

// The bytes at which no barrier orders an earlier access before a later one.
struct Unordered {
  Bytes bytes = 0;
  Bytes acrossWarps = 0;
  Bytes acrossBlocks = 0;
};

class Ordering {
 public:
  using Scope = offload_abi::check::Scope;

  Ordering(Releases& releases, unsigned threads);

  uint32_t block() const { return block_; }
  uint64_t now() const { return now_; }
  uint64_t blockTime() const { return blockTime_; }
  uint64_t barrierTime() const { return barrierTime_; }

  // Whether something has ordered only some of a warp or a block, in this block or an earlier one.
  // A write may then race with a third reader, though with neither of the first two.
  bool isPartial() const { return isPartial_; }

  // prelude/check-abi.h describes these.
  void beginBlock(uint32_t block);
  void passBarrier();
  void passWarpBarrier(unsigned firstThread, uint32_t lanes);
  void fence(unsigned thread, Scope scope);
  void release(unsigned firstThread, uint32_t lanes, uint64_t key);
  void acquire(unsigned firstThread, uint32_t lanes, uint64_t key);

  // These come before a volatile or atomic access. An atomic is both.
  void beforeStrongRead(unsigned thread, uintptr_t address, bool isAtomic);
  void beforeStrongWrite(unsigned thread, uintptr_t address, bool isShared);
  bool hasFenced(unsigned thread) const { return !threads_[thread].fenced[0].facts.empty(); }
  // The address of the thread's latest atomic, or 0.
  uintptr_t lastAtomicOf(unsigned thread) const { return threads_[thread].lastAtomic; }

  // Compares a record with one of now, by barriers alone. `common` is not empty.
  Unordered compare(const Record& earlier, const Record& later, Bytes common) const {
    if (earlier.block != block_) return {common, common, common};
    if (earlier.time < barrierTime_) return {};
    if (earlier.hasSameThreads(later, common)) return {};
    return compareThreads(earlier, later, common);
  }
  // Whether anything orders the access that `other` made before what `thread` does now.
  bool isOrdered(const Record& access, unsigned other, unsigned thread) const;

 private:
  using Knowledge = Releases::Knowledge;

  // What a thread would release, as of its last fence. It has no facts if there was none.
  struct Snapshot {
    std::vector<Fact> facts;
    const Knowledge* acquired = nullptr;
  };

  struct Thread {
    const Knowledge* acquired = nullptr;
    const Knowledge* observed = nullptr;  // this is acquired at the next fence or barrier
    // A hook comes before its read, so what the read saw is looked up at the next one.
    uintptr_t unresolved = 0;
    uintptr_t lastAtomic = 0;
    std::array<Snapshot, 2> fenced;  // for each Scope
    std::array<bool, 2> hasFencedSinceBarrier{};
  };

  struct Warp {
    uint64_t wholeTime = 0;  // of the last __syncwarp that had every lane
    uint64_t partTime = 0;   // of the last that did not
    // For each lane, the time before which the accesses of each other lane are ordered by those.
    std::vector<std::array<uint64_t, kWarpSize>> met;
  };

  Unordered compareThreads(const Record& earlier, const Record& later, Bytes common) const;
  bool isOrderedInWarp(unsigned other, uint64_t time, unsigned thread) const;
  void meetInPart(Warp& warp, uint32_t lanes) const;
  uint32_t presentLanes(unsigned firstThread) const;
  void resolve(Thread& thread);
  void settle(Thread& thread);
  void takeSnapshot(unsigned number, Snapshot& snapshot) const;
  template <class Members>
  void share(const Members& forEachMember);

  Releases& releases_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  uint32_t block_ = 0;
  uint64_t now_ = 0;
  uint64_t blockTime_ = 0;
  uint64_t barrierTime_ = 0;
  // Most kernels have no fence or atomic, and then no barrier need look at `threads_`.
  bool usesThreads_ = false;
  bool hasNews_ = false;  // any since the last barrier
  bool isPartial_ = false;
  Snapshot scratch_;
};

}  // namespace offload::check
