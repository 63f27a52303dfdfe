#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "cpu/arena.h"

namespace offload::cpu {

// The memory of every CPU device. It is normally one very large arena. Under a limit on address
// space, it takes small arenas as it needs them and frees the empty ones, so that the rest of the
// process has room.
class Heap {
 public:
  // The heap is never destroyed, since kernels may still be running while the process exits.
  static Heap& instance();

  // Works like Arena::allocate, or like Arena::allocateFenced if `isFenced`.
  std::byte* allocate(uint64_t bytes, bool isFenced);
  void free(std::byte* block, uint64_t bytes);
  // The start and end of each arena, with its margins.
  std::vector<std::pair<uintptr_t, uintptr_t>> ranges();

 private:
  struct Part {
    std::unique_ptr<Arena> arena;
    size_t blocks = 0;
  };

  Heap();

  bool isLimited_;
  std::mutex mutex_;
  std::vector<Part> parts_;
};

}  // namespace offload::cpu
