#include "cpu/heap.h"

#include <algorithm>
#include <new>

#include "platform/system.h"

namespace offload::cpu {
namespace {

constexpr size_t kAlignment = 256;
constexpr size_t kChunkBytes = size_t{2} << 20;  // a huge page
// No 32-bit index into an array of 16-byte elements reaches past this.
constexpr size_t kMarginBytes = size_t{64} << 30;

// Large arrays a power of two apart would compete for the same cache sets, element by element.
constexpr size_t kStaggerBytes = 4096 + 1280;

// A multiple of every page size.
constexpr size_t kFenceBytes = size_t{64} << 10;
// Each takes two of the 65,530 memory areas that Linux allows a process.
constexpr size_t kMostFences = 16384;

size_t withFence(uint64_t bytes) { return bytes + platform::pageBytes() + kFenceBytes; }

size_t roomFor(uint64_t bytes) {
  const size_t rounded = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return bytes < kChunkBytes / 8 ? rounded : rounded + kStaggerBytes;
}

}  // namespace

Heap& Heap::instance() {
  static Heap& heap = *new Heap;
  return heap;
}

Heap::Heap() {
  size_t usable = 4 * platform::physicalMemory();
  size_t margin = kMarginBytes;
  // Under a limit on address space, most of it is left to the rest of the process.
  while (usable + 2 * margin > platform::addressSpaceLimit() / 2) {
    if (margin > usable / 16) {
      margin /= 2;
    } else {
      usable /= 2;
    }
  }
  usable = usable / kChunkBytes * kChunkBytes;
  range_ = std::make_unique<platform::AddressRange>(usable + 2 * margin + kChunkBytes);
  const auto start = reinterpret_cast<uintptr_t>(range_->start());
  firstChunk_ = (start + margin + kChunkBytes - 1) / kChunkBytes * kChunkBytes - start;
  blockEnds_.resize(usable / kChunkBytes);
  addGap(0, usable);
}

std::byte* Heap::allocate(uint64_t bytes) {
  if (bytes > range_->size()) return nullptr;
  const size_t room = roomFor(bytes);
  const std::lock_guard lock(mutex_);
  const auto gap = gapsBySize_.lower_bound({room, 0});
  if (gap == gapsBySize_.end()) return nullptr;
  const auto [gapBytes, offset] = *gap;
  const auto [start, end] = chunksOnlyOf(offset, room);
  if (start < end && !range_->open(firstChunk_ + start, end - start, room >= kChunkBytes)) {
    return nullptr;
  }
  if (gapBytes > room) addGap(offset + room, gapBytes - room);
  removeGap(offset, gapBytes);
  blockEnds_[offset / kChunkBytes]++;
  blockEnds_[(offset + room - 1) / kChunkBytes]++;
  return range_->start() + firstChunk_ + offset;
}

std::byte* Heap::allocateFenced(uint64_t bytes) {
  std::unique_lock lock(mutex_);
  const bool hasRoom = fenced_.size() < kMostFences;
  lock.unlock();
  if (!hasRoom) return allocate(bytes);
  std::byte* outer = allocate(withFence(bytes));
  if (outer == nullptr) return nullptr;
  const size_t page = platform::pageBytes();
  const size_t fence = (outer - range_->start() + bytes + page - 1) / page * page;
  range_->close(fence, kFenceBytes);
  std::byte* block = range_->start() + fence - bytes;
  lock.lock();
  fenced_.emplace(block, outer);
  return block;
}

// Returns the block that held the fence, or null if there was none.
std::byte* Heap::removeFence(std::byte* block, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto entry = fenced_.extract(block);
  if (entry.empty()) return nullptr;
  range_->open(block + bytes - range_->start(), kFenceBytes);
  return entry.mapped();
}

void Heap::free(std::byte* block, uint64_t bytes) {
  if (std::byte* outer = removeFence(block, bytes)) {
    block = outer;
    bytes = withFence(bytes);
  }
  const size_t offset = block - range_->start() - firstChunk_;
  const size_t room = roomFor(bytes);
  const std::lock_guard lock(mutex_);
  blockEnds_[offset / kChunkBytes]--;
  blockEnds_[(offset + room - 1) / kChunkBytes]--;
  const auto [start, end] = chunksOnlyOf(offset, room);
  if (start < end) range_->close(firstChunk_ + start, end - start);
  giveBack(offset, room);
}

// The span of the chunks that these bytes touch and no counted block does. It may be empty.
std::pair<size_t, size_t> Heap::chunksOnlyOf(size_t offset, size_t bytes) const {
  const size_t first = offset / kChunkBytes;
  const size_t last = (offset + bytes - 1) / kChunkBytes;
  return {(blockEnds_[first] == 0 ? first : first + 1) * kChunkBytes,
          (blockEnds_[last] == 0 ? last + 1 : last) * kChunkBytes};
}

void Heap::giveBack(size_t offset, size_t bytes) {
  if (const auto after = gapsByOffset_.find(offset + bytes); after != gapsByOffset_.end()) {
    bytes += after->second;
    removeGap(after->first, after->second);
  }
  if (auto before = gapsByOffset_.lower_bound(offset); before != gapsByOffset_.begin()) {
    const auto [earlierOffset, earlierBytes] = *--before;
    if (earlierOffset + earlierBytes == offset) {
      removeGap(earlierOffset, earlierBytes);
      offset = earlierOffset;
      bytes += earlierBytes;
    }
  }
  addGap(offset, bytes);
}

void Heap::addGap(size_t offset, size_t bytes) {
  gapsByOffset_.emplace(offset, bytes);
  gapsBySize_.emplace(bytes, offset);
}

void Heap::removeGap(size_t offset, size_t bytes) {
  gapsByOffset_.erase(offset);
  gapsBySize_.erase({bytes, offset});
}

}  // namespace offload::cpu
