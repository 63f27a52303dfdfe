#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace offload::cpu {

// A context's memory. Blocks are aligned to 256 bytes, and freed with the size they were asked for.
class Heap {
 public:
  Heap() = default;
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  // Null when the system has no more to give.
  std::byte* allocate(uint64_t bytes) noexcept;
  void free(std::byte* block, uint64_t bytes) noexcept;

 private:
  static constexpr size_t kAlignment = 256;
  // Aligning blocks this small would make malloc waste as much again, so they are cut from slabs.
  static constexpr size_t kLargestSmall = 2048;

  // A free block, or the head of a slab.
  struct Link {
    Link* next;
  };

  static size_t unitsOf(uint64_t bytes) { return (bytes + kAlignment - 1) / kAlignment; }
  std::byte* allocateSmall(size_t units) noexcept;

  std::mutex mutex_;
  std::array<Link*, kLargestSmall / kAlignment + 1> freeByUnits_{};
  Link* slabs_ = nullptr;
  size_t usedOfNewestSlab_ = 0;
};

}  // namespace offload::cpu
