#include "cpu/scheduler.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <new>

#include "error.h"
#include "platform/contexts.h"
#include "platform/system.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace offload::cpu {
namespace {

using offload_abi::Fiber;
using offload_abi::kWarpSize;

// Each stack costs two of the 65,530 memory maps that Linux allows a process.
constexpr uint32_t kMostStacks = 24 << 10;

// Stacks that all began on a page boundary would compete for the same cache sets.
size_t staggerOf(size_t thread) { return thread % 64 * 5 % 64 * 64; }

class SchedulerPool {
 public:
  static SchedulerPool& instance() {
    static SchedulerPool& pool = *new SchedulerPool;
    return pool;
  }

  std::unique_ptr<Scheduler> take(uint32_t threads) {
    uint32_t capacity = kWarpSize;
    while (capacity < threads) capacity *= 2;
    std::unique_lock lock(mutex_);
    for (;;) {
      const auto fit = std::find_if(idle_.rbegin(), idle_.rend(),
                                    [&](const auto& each) { return each->capacity() >= threads; });
      if (fit != idle_.rend()) {
        std::unique_ptr<Scheduler> found = std::move(*fit);
        idle_.erase(std::next(fit).base());
        return found;
      }
      for (const auto& tooSmall : idle_) stacks_ -= tooSmall->capacity();
      idle_.clear();
      if (stacks_ == 0 || stacks_ + capacity <= mostStacks_) break;
      returned_.wait(lock);
    }
    auto made = std::make_unique<Scheduler>(capacity);
    stacks_ += capacity;
    idle_.reserve(stacks_ / kWarpSize);
    return made;
  }

  void put(Scheduler* scheduler) {
    const std::lock_guard lock(mutex_);
    idle_.emplace_back(scheduler);
    returned_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Scheduler>> idle_;
  uint32_t stacks_ = 0;
  // Under a limit on address space, stacks take a quarter of it, and fewer blocks run at once.
  const uint64_t mostStacks_ = std::min<uint64_t>(
      kMostStacks, platform::addressSpaceLimit() / 4 /
                       (offload_abi::kFiberStackBytes + platform::GuardedPages::kGuardBytes));
};

}  // namespace

void Scheduler::ReturnToPool::operator()(Scheduler* scheduler) const {
  SchedulerPool::instance().put(scheduler);
}

Scheduler::Lease Scheduler::lease(uint32_t threads) {
  try {
    return Lease(SchedulerPool::instance().take(threads).release());
  } catch (const std::bad_alloc&) {
    throw Error(Status::OutOfMemory, "The system refused memory for the stacks of a block of " +
                                         std::to_string(threads) + " threads.");
  }
}

Scheduler::Scheduler(uint32_t capacity)
    : stacks_(offload_abi::kFiberStackBytes, capacity, platform::Use::Stacks),
      fibers_(capacity + offload_abi::kLookAhead),
      warps_(capacity / kWarpSize),
      linked_(capacity / kWarpSize) {
  for (uint32_t thread = 0; thread < capacity; thread++) {
    fibers_[thread].lane = thread % kWarpSize;
    fibers_[thread].lanes = &warps_[thread / kWarpSize].lanes();
  }
}

Fiber* Scheduler::start(const offload_abi::Index& block, void (*entry)(), bool portable) {
  if (portable) {
    if (!contexts_) contexts_ = std::make_unique<platform::Contexts>(capacity() + 1);
    caller_.instruction = contexts_->at(capacity());
  }
  threads_ = block.x * block.y * block.z;
  warpCount_ = (threads_ + kWarpSize - 1) / kWarpSize;
  running_ = 0;
  leftPlainBarrier_ = false;
  offload_abi::Index index{0, 0, 0};
  for (uint32_t thread = 0; thread < threads_; thread++) {
    Fiber& fiber = fibers_[thread];
    fiber.thread = index;
    if (++index.x == block.x) {
      index.x = 0;
      if (++index.y == block.y) index = {0, 0, index.z + 1};
    }
    std::byte* const bottom = stacks_.start(thread);
    std::byte* const top = stacks_.end(thread) - staggerOf(thread);
#ifdef __SANITIZE_ADDRESS__
    // A fault jumps out of this stack, and ASan's marks for the frames that it left would stay.
    constexpr size_t kUsualDepth = 16 << 10;
    __asan_unpoison_memory_region(top - kUsualDepth, kUsualDepth);
#endif
    fiber.instruction = portable ? contexts_->start(thread, entry, bottom, top - bottom)
                                 : reinterpret_cast<void*>(entry);
    fiber.stack = top - sizeof(void*);  // as after a call
    fiber.frame = nullptr;
  }
  return &caller_;
}

Fiber* Scheduler::next() {
  if (running_ == 0) {
    beginBlock();
    return link();
  }
  // Every thread has reached a plain barrier again, so the next pass has the same fibers as the
  // last.
  const auto changed = [](Warp& warp) { return warp.lanes().changed; };
  if (leftPlainBarrier_ && std::none_of(warps_.begin(), warps_.begin() + warpCount_, changed)) {
    return caller_.next;
  }
  leftPlainBarrier_ = false;
  for (uint32_t left = running_; left != 0; left &= left - 1) {
    const unsigned index = lowestBit(left);
    warps_[index].settle();
    if (warps_[index].runnable() == 0) running_ &= ~(1U << index);
  }
  return running_ != 0 || leaveBarrier() ? link() : nullptr;
}

void Scheduler::beginBlock() {
  for (uint32_t index = 0; index < warpCount_; index++) {
    const uint32_t lanes = std::min(kWarpSize, threads_ - index * kWarpSize);
    warps_[index].begin(0xffffffffU >> (kWarpSize - lanes));
    running_ |= 1U << index;
  }
}

// This is called when no thread can run. It releases the threads at the barrier, unless some still
// wait within a warp. Threads that have exited do not hold up a barrier.
bool Scheduler::leaveBarrier() {
  unsigned count = 0;
  bool isPlain = true;
  for (uint32_t index = 0; index < warpCount_; index++) {
    if (warps_[index].waiting() != 0) return false;
    count += warps_[index].countAtBarrier();
    isPlain &= !warps_[index].isCounting();
  }
  for (uint32_t index = 0; index < warpCount_; index++) {
    if (warps_[index].atBarrier() == 0) continue;
    warps_[index].leaveBarrier(count);
    running_ |= 1U << index;
  }
  leftPlainBarrier_ = isPlain && running_ != 0;
  return running_ != 0;
}

Fiber* Scheduler::link() {
  Fiber* last = &caller_;
  for (uint32_t left = running_; left != 0; left &= left - 1) {
    const size_t index = lowestBit(left);
    const uint32_t lanes = warps_[index].runnable();
    Fiber* const fibers = &fibers_[index * kWarpSize];
    if (lanes == linked_[index]) {
      last->next = &fibers[lowestBit(lanes)];
      last = &fibers[highestBit(lanes)];
      continue;
    }
    linked_[index] = lanes;
    for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
      last = last->next = &fibers[lowestBit(rest)];
    }
  }
  last->next = &caller_;
  return caller_.next;
}

std::optional<Scheduler::Deadlock> Scheduler::deadlock() {
  for (uint32_t index = 0; index < warpCount_; index++) {
    const Warp& warp = warps_[index];
    if (warp.waiting() == 0) continue;
    const unsigned lane = lowestBit(warp.waiting());
    Fiber& fiber = fibers_[index * kWarpSize + lane];
    return Deadlock{fiber.thread, lane, warp.awaited(), &fiber};
  }
  return std::nullopt;
}

}  // namespace offload::cpu
