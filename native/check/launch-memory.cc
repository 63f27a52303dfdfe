#include "check/launch-memory.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <tuple>

namespace offload::check {
namespace {

void narrowExtent(Extent& extent, uintptr_t start, uintptr_t end) {
  extent.start = std::max(extent.start, start);
  extent.end = std::min(extent.end, end);
}

// Blames an address on the nearer of the arrays on each side of it. Either may be null.
Extent outsideBetween(uintptr_t address, Extent gap, const GlobalArray* below,
                      const GlobalArray* above) {
  gap.kind = Extent::Kind::Outside;
  gap.array = below != nullptr ? below : above;
  if (below == nullptr || above == nullptr) return gap;
  const uintptr_t middle = below->end + (above->start - below->end + 1) / 2;
  if (address < middle) {
    narrowExtent(gap, gap.start, middle);
  } else {
    narrowExtent(gap, middle, gap.end);
    gap.array = above;
  }
  return gap;
}

}  // namespace

LaunchMemory::LaunchMemory(std::vector<GlobalArray> arguments, allocations::Time time,
                           std::vector<Range> arenas)
    : arguments_(std::move(arguments)), time_(time), arenas_(std::move(arenas)) {
  std::stable_sort(arguments_.begin(), arguments_.end(), [](const auto& a, const auto& b) {
    return std::tie(a.start, b.end) < std::tie(b.start, a.end);
  });
  uintptr_t covered = 0;
  for (const GlobalArray& argument : arguments_) {
    Extent extent{std::max(argument.start, covered), argument.end, Extent::Kind::Usable, &argument};
    if (extent.end <= extent.start) continue;
    const auto holder = allocations::around(argument.start, time_).below;
    if (holder && argument.end <= holder->array->end) addWrittenBits(extent, *holder);
    argumentExtents_.push_back(extent);
    covered = argument.end;
  }
}

Extent LaunchMemory::find(uintptr_t address) {
  const auto next = std::partition_point(argumentExtents_.begin(), argumentExtents_.end(),
                                         [&](const Extent& each) { return each.end <= address; });
  if (next != argumentExtents_.end() && next->start <= address) return *next;
  const GlobalArray* below = next == argumentExtents_.begin() ? nullptr : std::prev(next)->array;
  const GlobalArray* above = next == argumentExtents_.end() ? nullptr : next->array;
  Extent gap{below != nullptr ? below->end : 0,
             above != nullptr ? above->start : std::numeric_limits<uintptr_t>::max()};
  for (const auto& [start, end] : arenas_) {
    if (address < start) {
      narrowExtent(gap, gap.start, start);
    } else if (end <= address) {
      narrowExtent(gap, end, gap.end);
    } else {
      narrowExtent(gap, start, end);
      // A module's variable lies elsewhere, and is not to blame.
      return findInArena(address, gap, below != nullptr && start <= below->start ? below : nullptr,
                         above != nullptr && above->start < end ? above : nullptr);
    }
  }
  return gap;
}

Extent LaunchMemory::findInArena(uintptr_t address, Extent gap, const GlobalArray* below,
                                 const GlobalArray* above) {
  const auto [lower, upper] = allocations::around(address, time_);
  const bool isBelowInLower = lower && below != nullptr && lower->array->start < below->end;
  if (lower && address < lower->array->end) {
    narrowExtent(gap, lower->array->start, lower->array->end);
    const bool isAboveInLower = above != nullptr && above->start < lower->array->end;
    if ((isBelowInLower || isAboveInLower) && !lower->isExposed) {
      return outsideBetween(address, gap, isBelowInLower ? below : nullptr,
                            isAboveInLower ? above : nullptr);
    }
    gap.array = keep(lower->array);
    if (lower->isFreed) {
      gap.kind = Extent::Kind::Freed;
    } else {
      addWrittenBits(gap, *lower);
    }
    return gap;
  }

  // An argument has the better name, and a freed array is unlikely to be what was overrun.
  if (lower) {
    narrowExtent(gap, lower->array->end, gap.end);
    if (!isBelowInLower && !lower->isFreed) below = keep(lower->array);
  }
  if (upper) {
    narrowExtent(gap, gap.start, upper->array->start);
    const bool isAboveInUpper = above != nullptr && above->start < upper->array->end;
    if (!isAboveInUpper && !upper->isFreed) above = keep(upper->array);
  }
  return outsideBetween(address, gap, below, above);
}

template <class T>
T* LaunchMemory::keep(const std::shared_ptr<T>& object) {
  const std::lock_guard lock(keptMutex_);
  kept_.insert(object);
  return object.get();
}

void LaunchMemory::addWrittenBits(Extent& extent, const allocations::Sighting& sighting) {
  if (!sighting.written) return;
  extent.written = keep(sighting.written)->words();
  extent.writtenFrom = sighting.written->origin();
}

}  // namespace offload::check
