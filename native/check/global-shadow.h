// The shadow of global memory, which all of a launch's OS threads use. It is a page table of lines.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <thread>

#include "check/shadow-space.h"
#include "check/shadow.h"

namespace offload::check {

class GlobalShadow {
 public:
  // No memory lies from here up.
  static constexpr uintptr_t kEndOfAddresses = uintptr_t{1} << 48;

  // Returns null if nothing near the address has been touched.
  Line* find(uintptr_t address) const {
    const Middle* middle = top_[indexOf(address, 2)].load(std::memory_order_acquire);
    if (middle == nullptr) return nullptr;
    const Bottom* bottom = (*middle)[indexOf(address, 1)].load(std::memory_order_acquire);
    if (bottom == nullptr) return nullptr;
    Page* page = (*bottom)[indexOf(address, 0)].load(std::memory_order_acquire);
    return page == nullptr ? nullptr : &(*page)[lineOf(address)];
  }

  Line& obtain(uintptr_t address, ShadowSpace& space) {
    Middle& middle = follow(top_[indexOf(address, 2)], space);
    Bottom& bottom = follow(middle[indexOf(address, 1)], space);
    return follow(bottom[indexOf(address, 0)], space)[lineOf(address)];
  }

 private:
  static constexpr unsigned kLevelBits = 12;
  static constexpr size_t kLevelSize = size_t{1} << kLevelBits;

  template <class Next>
  using Table = std::array<std::atomic<Next*>, kLevelSize>;
  using Page = std::array<Line, kLevelSize / kLineBytes>;
  using Bottom = Table<Page>;
  using Middle = Table<Bottom>;

  static size_t indexOf(uintptr_t address, unsigned level) {
    return (address >> (level + 1) * kLevelBits) % kLevelSize;
  }
  static size_t lineOf(uintptr_t address) { return address % kLevelSize / kLineBytes; }

  template <class Next>
  static Next& follow(std::atomic<Next*>& entry, ShadowSpace& space) {
    Next* known = entry.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    Next* made = space.take<Next>();
    return entry.compare_exchange_strong(known, made) ? *made : *known;
  }

  Table<Middle> top_{};
};

class LineLock {
 public:
  explicit LineLock(Line& line) : line_(line) {
    while (line.isLocked.exchange(true, std::memory_order_acquire)) wait();
  }
  ~LineLock() { line_.isLocked.store(false, std::memory_order_release); }
  LineLock(const LineLock&) = delete;
  LineLock& operator=(const LineLock&) = delete;

 private:
  // The holder needs only nanoseconds, unless it has lost its core.
  void wait() const {
    constexpr unsigned kSpins = 1000;
    for (unsigned spin = 0; line_.isLocked.load(std::memory_order_relaxed); spin++) {
      if (spin >= kSpins) std::this_thread::yield();
    }
  }

  Line& line_;
};

}  // namespace offload::check
