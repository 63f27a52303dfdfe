#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <utility>
#include <vector>

#include "check/allocations.h"
#include "check/global-memory.h"

namespace offload::check {

// The memory that one launch may use: its arguments, and any other array that was live when it was
// called. Of an array that arguments lie in, it may use only those, unless the program has taken
// the array's address.
class LaunchMemory final : public GlobalMemory {
 public:
  using Range = std::pair<uintptr_t, uintptr_t>;

  // `arenas` are the addresses of the CPU devices, in use or not.
  LaunchMemory(std::vector<GlobalArray> arguments, allocations::Time time,
               std::vector<Range> arenas);

  Extent find(uintptr_t address) override;

 private:
  // These narrow `gap`, which holds the address and no argument. `below` and `above` are the
  // arguments on each side, or null.
  Extent findInArena(uintptr_t address, Extent gap, const GlobalArray* below,
                     const GlobalArray* above);
  // Makes an Extent's pointers last as long as the launch.
  template <class T>
  T* keep(const std::shared_ptr<T>& object);
  void addWrittenBits(Extent& extent, const allocations::Sighting& sighting);

  std::vector<GlobalArray> arguments_;
  allocations::Time time_;
  std::vector<Range> arenas_;
  std::vector<Extent> argumentExtents_;  // in order, with no overlap
  std::mutex keptMutex_;
  std::unordered_set<std::shared_ptr<const void>> kept_;
};

}  // namespace offload::check
