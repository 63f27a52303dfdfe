#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "platform/pages.h"

namespace offload::cpu {

// A range of addresses for the CPU devices' memory. It lies apart from the rest of the process and
// holds no bookkeeping, so a kernel that overruns an array harms only other arrays, or faults. Only
// one thread may use it at a time.
class Arena {
 public:
  // The arena has `margin` inaccessible bytes on each side. Throws std::bad_alloc.
  Arena(size_t usable, size_t margin);
  // Returns the usable size that an arena needs to hold one block of `bytes`, fenced or not.
  static size_t bytesToHold(uint64_t bytes);

  const platform::AddressRange& range() const { return range_; }
  bool contains(const std::byte* block) const {
    return range_.start() <= block && block < range_.start() + range_.size();
  }
  // The block is aligned to 256 bytes. Returns null when the system has no more memory.
  std::byte* allocate(uint64_t bytes);
  // Works like allocate(), but the addresses just after the block fault. `bytes` is a multiple of
  // 256.
  std::byte* allocateFenced(uint64_t bytes);
  void free(std::byte* block, uint64_t bytes);

 private:
  std::byte* removeFence(std::byte* block, uint64_t bytes);
  void addGap(size_t offset, size_t bytes);
  void removeGap(size_t offset, size_t bytes);
  void giveBack(size_t offset, size_t bytes);
  std::pair<size_t, size_t> chunksOnlyOf(size_t offset, size_t bytes) const;

  platform::AddressRange range_;
  size_t firstChunk_ = 0;  // the offset in the range from which all other offsets count
  std::map<size_t, size_t> gapsByOffset_;
  std::set<std::pair<size_t, size_t>> gapsBySize_;
  // Memory is taken from the system in chunks. This counts the blocks that begin or end in each.
  std::vector<uint32_t> blockEnds_;
  // Each fenced block, and the larger one that holds it and its fence.
  std::map<std::byte*, std::byte*> fenced_;
  // The blocks that came too late for a fence. A gap follows each, for the checker to see overruns.
  std::set<std::byte*> spaced_;
};

}  // namespace offload::cpu
