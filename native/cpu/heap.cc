#include "cpu/heap.h"

#include <algorithm>
#include <new>

#include "platform/system.h"

namespace offload::cpu {
namespace {

// No 32-bit index into an array of 16-byte elements reaches past this.
constexpr size_t kMarginBytes = size_t{64} << 30;

constexpr size_t kLimitedArenaBytes = size_t{64} << 20;
constexpr size_t kLimitedMarginBytes = size_t{8} << 20;

}  // namespace

Heap& Heap::instance() {
  static Heap& heap = *new Heap;
  return heap;
}

Heap::Heap() {
  const size_t usable = 4 * platform::physicalMemory();
  isLimited_ = usable + 2 * kMarginBytes > platform::addressSpaceLimit() / 2;
  if (!isLimited_) parts_.push_back({std::make_unique<Arena>(usable, kMarginBytes)});
}

std::byte* Heap::allocate(uint64_t bytes, bool isFenced) {
  const auto allocateIn = [&](Part& part) {
    std::byte* block = isFenced ? part.arena->allocateFenced(bytes) : part.arena->allocate(bytes);
    if (block != nullptr) part.blocks++;
    return block;
  };
  const std::lock_guard lock(mutex_);
  for (Part& part : parts_) {
    if (std::byte* block = allocateIn(part)) return block;
  }
  if (!isLimited_ || bytes > platform::addressSpaceLimit()) return nullptr;
  try {
    const size_t usable = std::max(kLimitedArenaBytes, Arena::bytesToHold(bytes));
    Part part{std::make_unique<Arena>(usable, kLimitedMarginBytes)};
    std::byte* block = allocateIn(part);
    if (block != nullptr) parts_.push_back(std::move(part));
    return block;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void Heap::free(std::byte* block, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto part = std::find_if(parts_.begin(), parts_.end(),
                                 [&](const Part& each) { return each.arena->contains(block); });
  part->arena->free(block, bytes);
  if (--part->blocks == 0 && isLimited_) parts_.erase(part);
}

std::vector<std::pair<uintptr_t, uintptr_t>> Heap::ranges() {
  std::vector<std::pair<uintptr_t, uintptr_t>> all;
  const std::lock_guard lock(mutex_);
  for (const Part& part : parts_) {
    const auto start = reinterpret_cast<uintptr_t>(part.arena->range().start());
    all.emplace_back(start, start + part.arena->range().size());
  }
  return all;
}

}  // namespace offload::cpu
