// The memory that one launch's shadow takes. It is all given back when the launch ends.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <new>

#include "platform/pages.h"

namespace offload::check {

class Budget {
 public:
  explicit Budget(uint64_t limit) : limit_(limit) {}

  uint64_t limit() const { return limit_; }
  bool isSpent() const { return spent_ > limit_; }
  // Throws std::bad_alloc past the limit.
  void spend(uint64_t bytes) {
    if ((spent_ += bytes) > limit_) throw std::bad_alloc();
  }

 private:
  const uint64_t limit_;
  std::atomic<uint64_t> spent_{0};
};

// Gives one thread zeroed memory, and never takes any back.
class ShadowSpace {
 public:
  explicit ShadowSpace(Budget& budget) : budget_(budget) {}

  // Throws std::bad_alloc.
  template <class T>
  T* take(size_t count = 1) {
    static_assert(sizeof(T) % kAlignment == 0);
    const size_t bytes = count * sizeof(T);
    if (bytes > left_) grow(bytes);
    left_ -= bytes;
    next_ += bytes;
    return reinterpret_cast<T*>(next_ - bytes);
  }

 private:
  static constexpr size_t kAlignment = 32;

  void grow(size_t least);

  Budget& budget_;
  std::deque<platform::AddressRange> chunks_;
  std::byte* next_ = nullptr;
  size_t left_ = 0;
};

}  // namespace offload::check
