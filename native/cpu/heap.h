#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "platform/pages.h"

namespace offload::cpu {

// The memory of every CPU device. It lies far from all else in the process and holds no records of
// its own, so a kernel that overruns an array harms only other arrays, or faults.
class Heap {
 public:
  // Never destroyed, since kernels may still be running while the process exits.
  static Heap& instance();

  // Aligned to 256 bytes. Null when the system has no more to give.
  std::byte* allocate(uint64_t bytes);
  // The same, for a multiple of 256 bytes, with addresses that fault straight after it.
  std::byte* allocateFenced(uint64_t bytes);
  void free(std::byte* block, uint64_t bytes);

 private:
  Heap();

  std::byte* removeFence(std::byte* block, uint64_t bytes);
  void addGap(size_t offset, size_t bytes);
  void removeGap(size_t offset, size_t bytes);
  void giveBack(size_t offset, size_t bytes);
  std::pair<size_t, size_t> chunksOnlyOf(size_t offset, size_t bytes) const;

  std::mutex mutex_;
  std::unique_ptr<platform::AddressRange> range_;
  size_t firstChunk_ = 0;  // the offset in the range from which all other offsets count
  std::map<size_t, size_t> gapsByOffset_;
  std::set<std::pair<size_t, size_t>> gapsBySize_;
  // Memory is taken from the system in chunks. This counts the blocks that begin or end in each.
  std::vector<uint32_t> blockEnds_;
  // Each fenced block, and the larger one that holds it and its fence.
  std::map<std::byte*, std::byte*> fenced_;
};

}  // namespace offload::cpu
