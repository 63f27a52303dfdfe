// The threads that help a stream with large launches and copies. There is one pool for the process,
// started at its first use and never destroyed, so that exiting waits for no kernel.
#pragma once

#include <atomic>
#include <cstdint>

namespace offload::cpu {

// Numbered items that any thread may work on, in any order.
class SharedWork {
 public:
  // A thread takes at least `grain` items at a time, or all that are left.
  SharedWork(uint64_t first, uint64_t end, uint64_t grain)
      : next_(first), end_(end), grain_(grain) {}
  virtual ~SharedWork() = default;

  // Returns when every item is done. The caller works too, and waits only for items that another
  // thread has begun, so a pool that is stuck in other work delays nothing.
  void finish();

 protected:
  // `byOwner` is true on the thread that called finish().
  virtual void perform(uint64_t first, uint64_t count, bool byOwner) noexcept = 0;
  // Drops the items that nobody has begun.
  void cancel() { next_.store(end_, std::memory_order_relaxed); }

 private:
  friend class Pool;

  uint64_t itemsLeft() const { return end_ - next_.load(std::memory_order_relaxed); }
  void takePart(bool byOwner);

  std::atomic<uint64_t> next_;
  const uint64_t end_;
  const uint64_t grain_;
  std::atomic<int32_t> helpers_{0};
};

// The cores that the process could use when this was first called.
uint32_t coreCount();

}  // namespace offload::cpu
