#include "cpu/arena.h"

#include "layouts/cpu-memory.h"

namespace offload::cpu {
namespace {

constexpr size_t kAlignment = layouts::kCpuAlignment;
constexpr size_t kChunkBytes = size_t{2} << 20;  // a huge page

// Large arrays a power of two apart would compete for the same cache sets, element by element.
constexpr size_t kStaggerBytes = 4096 + 1280;

constexpr size_t kFenceBytes = layouts::kFenceBytes;
// Each fence takes two of the 65,530 memory areas that Linux allows a process.
constexpr size_t kMostFences = 16384;

size_t withFence(uint64_t bytes) { return bytes + platform::pageBytes() + kFenceBytes; }

size_t roomFor(uint64_t bytes) {
  const size_t rounded = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return bytes < kChunkBytes / 8 ? rounded : rounded + kStaggerBytes;
}

}  // namespace

size_t Arena::bytesToHold(uint64_t bytes) { return roomFor(withFence(bytes)) + kChunkBytes; }

Arena::Arena(size_t usable, size_t margin) : range_(usable + 2 * margin + kChunkBytes) {
  usable = usable / kChunkBytes * kChunkBytes;
  const auto start = reinterpret_cast<uintptr_t>(range_.start());
  firstChunk_ = (start + margin + kChunkBytes - 1) / kChunkBytes * kChunkBytes - start;
  blockEnds_.resize(usable / kChunkBytes);
  addGap(0, usable);
}

std::byte* Arena::allocate(uint64_t bytes) {
  if (bytes > range_.size()) return nullptr;
  const size_t room = roomFor(bytes);
  const auto gap = gapsBySize_.lower_bound({room, 0});
  if (gap == gapsBySize_.end()) return nullptr;
  const auto [gapBytes, offset] = *gap;
  const auto [start, end] = chunksOnlyOf(offset, room);
  if (start < end && !range_.open(firstChunk_ + start, end - start, room >= kChunkBytes)) {
    return nullptr;
  }
  if (gapBytes > room) addGap(offset + room, gapBytes - room);
  removeGap(offset, gapBytes);
  blockEnds_[offset / kChunkBytes]++;
  blockEnds_[(offset + room - 1) / kChunkBytes]++;
  return range_.start() + firstChunk_ + offset;
}

std::byte* Arena::allocateFenced(uint64_t bytes) {
  if (fenced_.size() >= kMostFences) {
    std::byte* block = allocate(bytes + kAlignment);
    if (block != nullptr) spaced_.insert(block);
    return block;
  }
  std::byte* outer = allocate(withFence(bytes));
  if (outer == nullptr) return nullptr;
  const size_t page = platform::pageBytes();
  const size_t fence = (outer - range_.start() + bytes + page - 1) / page * page;
  range_.close(fence, kFenceBytes);
  std::byte* block = range_.start() + fence - bytes;
  fenced_.emplace(block, outer);
  return block;
}

// Returns the block that held the fence, or null if there was none.
std::byte* Arena::removeFence(std::byte* block, uint64_t bytes) {
  const auto entry = fenced_.extract(block);
  if (entry.empty()) return nullptr;
  range_.open(block + bytes - range_.start(), kFenceBytes);
  return entry.mapped();
}

void Arena::free(std::byte* block, uint64_t bytes) {
  if (std::byte* outer = removeFence(block, bytes)) {
    block = outer;
    bytes = withFence(bytes);
  } else if (spaced_.erase(block) != 0) {
    bytes += kAlignment;
  }
  const size_t offset = block - range_.start() - firstChunk_;
  const size_t room = roomFor(bytes);
  blockEnds_[offset / kChunkBytes]--;
  blockEnds_[(offset + room - 1) / kChunkBytes]--;
  const auto [start, end] = chunksOnlyOf(offset, room);
  if (start < end) range_.close(firstChunk_ + start, end - start);
  giveBack(offset, room);
}

// Returns the span of the chunks that these bytes touch and no other block does. It may be empty.
std::pair<size_t, size_t> Arena::chunksOnlyOf(size_t offset, size_t bytes) const {
  const size_t first = offset / kChunkBytes;
  const size_t last = (offset + bytes - 1) / kChunkBytes;
  return {(blockEnds_[first] == 0 ? first : first + 1) * kChunkBytes,
          (blockEnds_[last] == 0 ? last + 1 : last) * kChunkBytes};
}

void Arena::giveBack(size_t offset, size_t bytes) {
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

void Arena::addGap(size_t offset, size_t bytes) {
  gapsByOffset_.emplace(offset, bytes);
  gapsBySize_.emplace(bytes, offset);
}

void Arena::removeGap(size_t offset, size_t bytes) {
  gapsByOffset_.erase(offset);
  gapsBySize_.erase({bytes, offset});
}

}  // namespace offload::cpu
