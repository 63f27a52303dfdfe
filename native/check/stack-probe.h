// A kernel whose stack is nearly full must fault as it calls the checker, and not later with a lock
// held.
#pragma once

#include <array>
#include <cstdint>

namespace offload::check {

class StackProbe {
 public:
  // To touch a far page is slow when there is a stack for each thread, so each place is tried once.
  void makeSureOfRoom() {
    const uintptr_t place = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) / kPlaceBytes;
    // This is Fibonacci hashing.
    uintptr_t& tried = tried_[place * 0x9e3779b97f4a7c15 >> (64 - kIndexBits)];
    if (tried == place) return;
    touchFarEnd();
    tried = place;
  }

 private:
  static constexpr unsigned kPlaceBytes = 4 << 10;
  static constexpr unsigned kNeededBytes = 32 << 10;
  static constexpr unsigned kIndexBits = 11;

  __attribute__((noinline, no_sanitize("address"))) static void touchFarEnd() {
    std::array<volatile char, kNeededBytes + kPlaceBytes> room;
    room[0] = 0;
  }

  std::array<uintptr_t, 1 << kIndexBits> tried_{};
};

}  // namespace offload::check
