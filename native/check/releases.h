// What the threads of a launch have handed each other through fences, atomics and named barriers.
// Vector clocks would do, but with a million threads, copying them would take quadratic time. So an
// acquire only points at the history of its location, and a query searches that.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "check/shadow-space.h"

namespace offload::check {

// Some of a block's accesses: those of a thread, of a warp, or of them all.
struct Group {
  static uint32_t ofThread(unsigned thread) { return thread; }
  // Only its volatile and atomic accesses.
  static uint32_t strongOfThread(unsigned thread) { return 0x1000 + thread; }
  static uint32_t ofWarp(unsigned warp) { return 0x2000 + warp; }
  static constexpr uint32_t kBlock = 0x3000;
};

// The group's accesses from before this time.
struct Fact {
  uint32_t group;
  uint64_t time;
};

// A word through which threads synchronise, for one block or for all.
struct Location {
  static constexpr uint64_t kAnyBlock = ~uint64_t{0};
  uint64_t address;
  uint64_t block;

  bool operator<(const Location& other) const {
    return std::tie(address, block) < std::tie(other.address, other.block);
  }
};

class Releases {
 public:
  // All that a thread has acquired. It never changes, and null stands for nothing.
  struct Knowledge;

  explicit Releases(Budget& budget) : budget_(budget) {}

  bool isEmpty() const { return isEmpty_.load(std::memory_order_acquire); }
  // Any thread may call these. Those that add something throw std::bad_alloc.
  void release(Location location, uint32_t block, const std::vector<Fact>& facts,
               const Knowledge* acquired);
  const Knowledge* acquire(Location location, const Knowledge* before);
  const Knowledge* join(const Knowledge* older, const Knowledge* newer);
  // Whether the knowledge has a thread's access at that time.
  bool covers(const Knowledge* knowledge, uint32_t block, unsigned thread, uint64_t time,
              bool isStrong);

  struct History {
    uint64_t version = 0;                  // how many releases have added a fact
    const Knowledge* inherited = nullptr;  // what the releasing threads had acquired
  };

  struct Knowledge {
    const History* history;  // or null, if it only joins its parents
    uint64_t version;
    const Knowledge* newer;
    const Knowledge* older;
    mutable uint64_t lastSearch;
    // A search from here has found that it covers all of this block's accesses before this time.
    mutable uint32_t coveredBlock = 0;
    mutable uint64_t coveredTime = 0;
  };

 private:
  const Knowledge* add(const Knowledge& knowledge);
  const Knowledge* joinLocked(const Knowledge* older, const Knowledge* newer);
  uint64_t timeIn(const History* history, uint64_t version, uint32_t block, uint32_t group) const;

  Budget& budget_;
  std::atomic<bool> isEmpty_{true};
  std::mutex mutex_;
  std::map<Location, History> histories_;
  // The time of each fact, by history, block, group and version.
  std::map<std::tuple<const History*, uint32_t, uint32_t, uint64_t>, uint64_t> times_;
  std::deque<Knowledge> knowledge_;
  std::vector<const Knowledge*> queue_;
  uint64_t searches_ = 0;
};

}  // namespace offload::check
