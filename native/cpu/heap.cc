#include "cpu/heap.h"

#include <atomic>
#include <cstdlib>
#include <new>

#include "platform/system.h"

namespace offload::cpu {
namespace {

using platform::kHugePageBytes;

constexpr size_t kSlabBytes = size_t{64} << 10;

// Arrays that all start on a huge page would compete for the same cache sets, element by element.
// Large blocks take turns at a few offsets instead.
constexpr size_t kStaggerStep = 4096 + 1280;
constexpr size_t kStaggerCount = 8;

std::byte* allocateLarge(uint64_t bytes) {
  static std::atomic<size_t> turn{0};
  const size_t offset = turn++ % kStaggerCount * kStaggerStep;
  std::byte* pages = bytes > SIZE_MAX - offset ? nullptr : platform::mapPages(offset + bytes);
  return pages == nullptr ? nullptr : pages + offset;
}

void freeLarge(std::byte* block, uint64_t bytes) {
  const size_t offset = reinterpret_cast<uintptr_t>(block) % kHugePageBytes;
  platform::unmapPages(block - offset, offset + bytes);
}

}  // namespace

Heap::~Heap() {
  while (Link* slab = slabs_) {
    slabs_ = slab->next;
    std::free(slab);
  }
}

std::byte* Heap::allocate(uint64_t bytes) noexcept {
  if (bytes >= kHugePageBytes) return allocateLarge(bytes);
  if (bytes <= kLargestSmall) return allocateSmall(unitsOf(bytes));
  return static_cast<std::byte*>(std::aligned_alloc(kAlignment, unitsOf(bytes) * kAlignment));
}

void Heap::free(std::byte* block, uint64_t bytes) noexcept {
  if (bytes >= kHugePageBytes) {
    freeLarge(block, bytes);
  } else if (bytes > kLargestSmall) {
    std::free(block);
  } else {
    const std::lock_guard lock(mutex_);
    Link*& list = freeByUnits_[unitsOf(bytes)];
    list = new (block) Link{list};
  }
}

std::byte* Heap::allocateSmall(size_t units) noexcept {
  const std::lock_guard lock(mutex_);
  if (Link* block = freeByUnits_[units]) {
    freeByUnits_[units] = block->next;
    return reinterpret_cast<std::byte*>(block);
  }
  const size_t bytes = units * kAlignment;
  if (slabs_ == nullptr || usedOfNewestSlab_ + bytes > kSlabBytes) {
    void* slab = std::aligned_alloc(kAlignment, kSlabBytes);
    if (slab == nullptr) return nullptr;
    slabs_ = new (slab) Link{slabs_};
    usedOfNewestSlab_ = kAlignment;
  }
  std::byte* block = reinterpret_cast<std::byte*>(slabs_) + usedOfNewestSlab_;
  usedOfNewestSlab_ += bytes;
  return block;
}

}  // namespace offload::cpu
