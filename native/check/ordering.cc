#include "check/ordering.h"

#include <algorithm>
#include <utility>

namespace offload::check {
namespace {

// No memory has such an address, so a barrier's key is never taken for one.
constexpr uint64_t kBarrierKeys = uint64_t{1} << 63;

}  // namespace

Ordering::Ordering(Releases& releases, unsigned threads)
    : releases_(releases), threads_(threads), warps_((threads + kWarpSize - 1) / kWarpSize) {}

void Ordering::beginBlock(uint32_t block) {
  block_ = block;
  blockTime_ = barrierTime_ = ++now_;
  if (usesThreads_) std::fill(threads_.begin(), threads_.end(), Thread{});
  usesThreads_ = hasNews_ = false;
}

// The members of a barrier come out knowing all that any of them knew. If one has made a fence,
// any of them may now release what came before.
template <class Members>
void Ordering::share(const Members& forEachMember) {
  const Knowledge* joined = nullptr;
  const Knowledge* previous = nullptr;
  std::array<bool, 2> hasFenced{};
  forEachMember([&](unsigned number) {
    Thread& thread = threads_[number];
    if (thread.acquired != previous) joined = releases_.join(joined, previous = thread.acquired);
    resolve(thread);
    joined = releases_.join(joined, std::exchange(thread.observed, nullptr));
    for (const size_t scope : {0, 1}) hasFenced[scope] |= thread.hasFencedSinceBarrier[scope];
  });
  forEachMember([&](unsigned number) {
    Thread& thread = threads_[number];
    thread.acquired = joined;
    for (const size_t scope : {0, 1}) {
      if (hasFenced[scope]) takeSnapshot(number, thread.fenced[scope]);
    }
  });
}

void Ordering::passBarrier() {
  barrierTime_ = ++now_;
  if (!std::exchange(hasNews_, false)) return;
  share([&](const auto& visit) {
    for (unsigned number = 0; number < threads_.size(); number++) visit(number);
  });
  for (Thread& thread : threads_) thread.hasFencedSinceBarrier = {};
}

uint32_t Ordering::presentLanes(unsigned firstThread) const {
  const auto count = std::min<size_t>(threads_.size() - firstThread, kWarpSize);
  return static_cast<uint32_t>(bytesAt(0, count));
}

void Ordering::passWarpBarrier(unsigned firstThread, uint32_t lanes) {
  const uint32_t present = presentLanes(firstThread);
  lanes &= present;
  Warp& warp = warps_[firstThread / kWarpSize];
  ++now_;
  if (lanes == present) {
    warp.wholeTime = now_;
  } else {
    meetInPart(warp, lanes);
    isPartial_ = true;
  }
  if (hasNews_) share([&](const auto& visit) { forEachThread(firstThread, lanes, visit); });
}

void Ordering::meetInPart(Warp& warp, uint32_t lanes) const {
  warp.met.resize(kWarpSize);
  std::array<uint64_t, kWarpSize> joined{};
  forEachThread(0, lanes, [&](unsigned lane) {
    for (unsigned other = 0; other < kWarpSize; other++) {
      joined[other] = std::max(joined[other], warp.met[lane][other]);
    }
    joined[lane] = now_;
  });
  forEachThread(0, lanes, [&](unsigned lane) { warp.met[lane] = joined; });
  warp.partTime = now_;
}

void Ordering::resolve(Thread& thread) {
  const uintptr_t address = std::exchange(thread.unresolved, 0);
  if (address == 0 || releases_.isEmpty()) return;
  for (const uint64_t block : {uint64_t{block_}, Location::kAnyBlock}) {
    thread.observed = releases_.acquire({address, block}, thread.observed);
  }
}

void Ordering::settle(Thread& thread) {
  resolve(thread);
  thread.acquired = releases_.join(thread.acquired, std::exchange(thread.observed, nullptr));
}

void Ordering::takeSnapshot(unsigned number, Snapshot& snapshot) const {
  const Warp& warp = warps_[number / kWarpSize];
  snapshot.acquired = threads_[number].acquired;
  snapshot.facts.clear();
  snapshot.facts.push_back({Group::kBlock, barrierTime_});
  const auto addIfLater = [&](uint32_t group, uint64_t time, uint64_t known) {
    if (time > known) snapshot.facts.push_back({group, time});
  };
  addIfLater(Group::ofWarp(number / kWarpSize), warp.wholeTime, barrierTime_);
  const uint64_t known = std::max(barrierTime_, warp.wholeTime);
  for (unsigned lane = 0; warp.partTime > known && lane < kWarpSize; lane++) {
    const unsigned other = number / kWarpSize * kWarpSize + lane;
    if (other == number) continue;
    addIfLater(Group::ofThread(other), warp.met[number % kWarpSize][lane], known);
  }
  addIfLater(Group::ofThread(number), now_, known);
}

void Ordering::fence(unsigned thread, Scope scope) {
  usesThreads_ = hasNews_ = isPartial_ = true;
  ++now_;
  Thread& own = threads_[thread];
  settle(own);
  for (size_t each = 0; each <= static_cast<size_t>(scope); each++) {
    takeSnapshot(thread, own.fenced[each]);
    own.hasFencedSinceBarrier[each] = true;
  }
}

void Ordering::beforeStrongRead(unsigned thread, uintptr_t address, bool isAtomic) {
  usesThreads_ = hasNews_ = true;
  Thread& own = threads_[thread];
  if (own.unresolved != address) resolve(own);
  own.unresolved = address;
  if (isAtomic) own.lastAtomic = address;
}

void Ordering::beforeStrongWrite(unsigned thread, uintptr_t address, bool isShared) {
  const auto& [inBlock, onDevice] = threads_[thread].fenced;
  const auto publish = [&](const Snapshot& snapshot, uint64_t block) {
    if (snapshot.facts.empty()) return;
    // Whoever sees this write is ordered after the write itself, too.
    scratch_.facts = snapshot.facts;
    scratch_.facts.push_back({Group::strongOfThread(thread), now_ + 1});
    releases_.release({address, block}, block_, scratch_.facts, snapshot.acquired);
  };
  const bool areSame =
      !onDevice.facts.empty() && inBlock.facts.back().time == onDevice.facts.back().time;
  if (isShared || !areSame) publish(inBlock, block_);
  if (!isShared) publish(onDevice, Location::kAnyBlock);
}

void Ordering::release(unsigned firstThread, uint32_t lanes, uint64_t key) {
  // Lanes that arrive together can be told of as one warp.
  const bool isWarp = firstThread % kWarpSize == 0 && lanes == presentLanes(firstThread);
  if (isWarp) {
    passWarpBarrier(firstThread, lanes);
  } else {
    ++now_;
  }
  forEachThread(firstThread, isWarp ? 1 : lanes, [&](unsigned thread) {
    settle(threads_[thread]);
    takeSnapshot(thread, scratch_);
    releases_.release({kBarrierKeys | key, block_}, block_, scratch_.facts, scratch_.acquired);
  });
}

void Ordering::acquire(unsigned firstThread, uint32_t lanes, uint64_t key) {
  usesThreads_ = hasNews_ = isPartial_ = true;
  const Knowledge* before = nullptr;
  const Knowledge* after = nullptr;
  forEachThread(firstThread, lanes, [&](unsigned number) {
    if (number >= threads_.size()) return;
    Thread& thread = threads_[number];
    if (after == nullptr || thread.acquired != before) {
      before = thread.acquired;
      after = releases_.acquire({kBarrierKeys | key, block_}, before);
    }
    thread.acquired = after;
  });
}

bool Ordering::isOrderedInWarp(unsigned other, uint64_t time, unsigned thread) const {
  const Warp& warp = warps_[thread / kWarpSize];
  return other == thread || time < warp.wholeTime ||
         (time < warp.partTime && time < warp.met[thread % kWarpSize][other % kWarpSize]);
}

Unordered Ordering::compareThreads(const Record& earlier, const Record& later, Bytes common) const {
  // Usually each side lies within one warp, and the answer is the same for all the bytes.
  const unsigned first = firstOf(common);
  const unsigned last = lastOf(common);
  const unsigned theirs = earlier.threadAt(first) / kWarpSize;
  const unsigned ours = later.threadAt(first) / kWarpSize;
  if ((earlier.threadAt(last) + earlier.partner) / kWarpSize == theirs &&
      (later.threadAt(last) + later.partner) / kWarpSize == ours) {
    if (theirs != ours) return {common, common};
    if (earlier.time < warps_[ours].wholeTime) return {};
    if (earlier.shift == later.shift && earlier.time >= warps_[ours].partTime) return {common};
  }
  Unordered found;
  while (common != 0) {
    const unsigned byte = firstOf(common);
    const Bytes element = earlier.elementAt(byte) & later.elementAt(byte) & common;
    common &= ~element;
    for (const unsigned other : earlier.threadsAt(byte)) {
      for (const unsigned thread : later.threadsAt(byte)) {
        const bool isAcrossWarps = other / kWarpSize != thread / kWarpSize;
        if (isAcrossWarps) found.acrossWarps |= element;
        if (isAcrossWarps || !isOrderedInWarp(other, earlier.time, thread)) found.bytes |= element;
      }
    }
  }
  return found;
}

bool Ordering::isOrdered(const Record& access, unsigned other, unsigned thread) const {
  if (access.block == block_) {
    if (access.time < barrierTime_) return true;
    const bool isSameWarp = other / kWarpSize == thread / kWarpSize;
    if (isSameWarp && isOrderedInWarp(other, access.time, thread)) return true;
  }
  return releases_.covers(threads_[thread].acquired, access.block, other, access.time,
                          isStrong(access.use));
}

}  // namespace offload::check
