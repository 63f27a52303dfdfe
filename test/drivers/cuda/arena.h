// The addresses of the driver's memory.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace stand_in {

// A freed address is the next one given out for that size, and never goes back to the system.
// Its functions need the lock.
class Arena {
 public:
  static Arena& device();
  static Arena& host();

  // Filled with garbage, and aligned to 256 bytes but no more. Zero if the arena is full.
  uintptr_t allocate(uint64_t bytes);
  void free(uintptr_t address, uint64_t bytes);
  bool contains(uintptr_t address) const { return address - base_ < kBytes; }

  // For catchFaults: says so if the host has touched either arena.
  static bool explainTouch(uintptr_t address);

  // Device memory can be touched only while one of these exists.
  class Access {
   public:
    Access();
    ~Access();
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
  };

 private:
  static constexpr uint64_t kBytes = uint64_t{64} << 30;

  Arena();

  const uintptr_t base_;
  uintptr_t end_;
  std::map<uint64_t, std::vector<uintptr_t>> freeBySize_;
  int accesses_ = 0;
};

}  // namespace stand_in
