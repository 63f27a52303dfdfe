// What the checker must know of the memory that one launch can reach.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace offload::check {

// An argument, an allocation or a module's variable.
struct GlobalArray {
  std::string name;  // as findings show it
  uintptr_t start = 0;
  uintptr_t end = 0;
};

// A run of addresses that are all alike. Its pointers stay valid throughout the launch.
struct Extent {
  enum class Kind : uint8_t {
    Usable,   // the launch may use it
    Outside,  // it is in no array that the launch may use
    Freed,
  };

  uintptr_t start = 0;
  uintptr_t end = 0;
  Kind kind = Kind::Usable;
  // The array that it is in, was in, or is nearest to. Null if there is none.
  const GlobalArray* array = nullptr;
  // A bit for each byte that something has written, in a word for each 64 bytes. Word 0 starts at
  // `writtenFrom`, a multiple of 64. Null if every byte counts as written.
  std::atomic<uint64_t>* written = nullptr;
  uintptr_t writtenFrom = 0;
};

class GlobalMemory {
 public:
  virtual ~GlobalMemory() = default;
  // Any thread may call it. Addresses that are not the CPU device's are Usable, with no array. The
  // checker keeps the last few extents, so they should be as long as they can be.
  virtual Extent find(uintptr_t address) = 0;
};

}  // namespace offload::check
