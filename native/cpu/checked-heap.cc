#include "cpu/checked-heap.h"

#include <algorithm>
#include <utility>

#include "check/allocations.h"
#include "layouts/cpu-memory.h"
#include "platform/pages.h"
#include "platform/system.h"

namespace offload::cpu {
namespace {

constexpr size_t kMostQuarantined = 1024;
// Busy blocks hold memory. Resting ones hold little more than addresses.
constexpr uint64_t kMostBusyBytes = uint64_t{256} << 20;
constexpr uint64_t kMostRestingBytes = uint64_t{1} << 30;
constexpr uint64_t kAddressesPerRestingByte = 64;

uintptr_t toAddress(const std::byte* block) { return reinterpret_cast<uintptr_t>(block); }

uint64_t upToFence(uint64_t bytes) {
  return (bytes + layouts::kCpuAlignment - 1) / layouts::kCpuAlignment * layouts::kCpuAlignment;
}

}  // namespace

CheckedHeap& CheckedHeap::instance() {
  static CheckedHeap& heap = *new CheckedHeap;
  return heap;
}

CheckedHeap::CheckedHeap()
    : mostRestingBytes_(
          std::min(kMostRestingBytes, platform::addressSpaceLimit() / kAddressesPerRestingByte)) {}

std::byte* CheckedHeap::allocate(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  sweep();
  if (std::byte* block = allocateBlock(bytes)) return block;
  while (!resting_.empty()) evictOldest();
  return allocateBlock(bytes);
}

void CheckedHeap::free(std::byte* block, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  check::allocations::setFreed(toAddress(block), true);
  sweep();
  rest(block, bytes);
}

std::byte* CheckedHeap::renew(std::byte* block, uint64_t bytes, std::function<bool()> isIdle) {
  const std::lock_guard lock(mutex_);
  if (!check::allocations::isFreed(toAddress(block))) return block;
  sweep();
  const bool hasRoom = busy_.size() < kMostQuarantined && busyBytes_ + bytes <= kMostBusyBytes;
  std::byte* fresh = hasRoom || isIdle() ? allocateBlock(bytes) : nullptr;
  if (fresh == nullptr) {
    // The block is used again at once, as it is with the check off.
    check::allocations::addBlock(toAddress(block), bytes);
    return block;
  }
  busy_.push_back({block, bytes, std::move(isIdle)});
  busyBytes_ += bytes;
  sweep();
  return fresh;
}

std::byte* CheckedHeap::allocateBlock(uint64_t bytes) {
  std::byte* block = heap_.allocate(upToFence(bytes), true);
  if (block != nullptr) check::allocations::addBlock(toAddress(block), bytes);
  return block;
}

void CheckedHeap::sweep() {
  const auto idle = std::stable_partition(busy_.begin(), busy_.end(),
                                          [](const Freed& each) { return !each.isIdle(); });
  for (auto each = idle; each != busy_.end(); ++each) {
    busyBytes_ -= each->bytes;
    rest(each->block, each->bytes);
  }
  busy_.erase(idle, busy_.end());
}

// The latest block stays however large it is.
void CheckedHeap::rest(std::byte* block, uint64_t bytes) {
  platform::discardPages(block, bytes);
  check::allocations::forgetWrites(toAddress(block));
  while (!resting_.empty() &&
         (resting_.size() == kMostQuarantined || restingBytes_ + bytes > mostRestingBytes_)) {
    evictOldest();
  }
  resting_.push_back({block, bytes});
  restingBytes_ += bytes;
}

void CheckedHeap::evictOldest() {
  const Freed& oldest = resting_.front();
  check::allocations::removeBlock(toAddress(oldest.block));
  heap_.free(oldest.block, upToFence(oldest.bytes));
  restingBytes_ -= oldest.bytes;
  resting_.pop_front();
}

}  // namespace offload::cpu
