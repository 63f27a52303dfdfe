#include "staging/transfers.h"

#include <algorithm>
#include <utility>

#include "staging/host-copy.h"

namespace offload::staging {
namespace {

constexpr uint64_t kAlignment = 256;

// The same copy, to or from rows that lie end to end at `packed`.
Copy through(std::byte* packed, Copy copy) {
  copy.host = packed;
  copy.hostPitch = copy.bytes;
  return copy;
}

void pack(std::byte* packed, const Copy& copy) {
  copyRows(packed, copy.bytes, copy.host, copy.hostPitch, copy.bytes, copy.rows);
}

void unpack(const std::byte* packed, const Copy& copy) {
  copyRows(copy.host, copy.hostPitch, packed, copy.bytes, copy.bytes, copy.rows);
}

}  // namespace

Transfers::Transfers(Engine& engine, std::shared_ptr<BufferPool> pool)
    : engine_(engine), pool_(std::move(pool)) {}

Transfers::~Transfers() {
  for (const Slot& slot : ring_) pool_->giveBack(slot.buffer);
}

void Transfers::start(Direction direction, const Transfer& transfer) {
  Copy copy{direction,     transfer.device, transfer.host, transfer.bytes,
            transfer.rows, transfer.pitch,  transfer.pitch};
  if (transfer.pitch == transfer.bytes) copy.bytes *= std::exchange(copy.rows, 1);

  // Staging reads the host before a copy's turn and writes it after, so some pairs need a wait.
  const bool up = direction == Direction::Upload;
  const bool overtakesStaged = (up || transfer.pinned) && stagedDownloads_.overlaps(copy);
  const bool overtakesDirect = up && !transfer.pinned && directDownloads_.overlaps(copy);
  if (overtakesStaged || overtakesDirect) finish();

  if (!up) (transfer.pinned ? directDownloads_ : stagedDownloads_).add(copy);
  if (transfer.pinned) return engine_.start(copy);
  startInChunks(copy);
}

void Transfers::finish() {
  for (Slot& slot : ring_) {
    if (!slot.fenced || slot.deliveries.empty()) continue;
    engine_.waitForFence(slot.fence);
    deliver(slot);
  }
  engine_.waitForAll();
  for (Slot& slot : ring_) {
    deliver(slot);
    pool_->giveBack(slot.buffer);
  }
  ring_.clear();
  stagedDownloads_.clear();
  directDownloads_.clear();
}

void Transfers::abandonDownloads() noexcept {
  for (Slot& slot : ring_) slot.deliveries.clear();
}

void Transfers::startInChunks(const Copy& copy) {
  const uint64_t chunkBytes = std::min(copy.bytes, BufferPool::kBufferBytes);
  const uint64_t chunkRows = BufferPool::kBufferBytes / chunkBytes;
  for (uint64_t row = 0; row < copy.rows; row += chunkRows) {
    for (uint64_t offset = 0; offset < copy.bytes; offset += chunkBytes) {
      Copy chunk = copy;
      chunk.device += row * copy.devicePitch + offset;
      chunk.host += row * copy.hostPitch + offset;
      chunk.bytes = std::min(chunkBytes, copy.bytes - offset);
      chunk.rows = std::min(chunkRows, copy.rows - row);
      startChunk(chunk);
    }
  }
}

void Transfers::startChunk(const Copy& chunk) {
  const uint64_t room = (chunk.bytes * chunk.rows + kAlignment - 1) / kAlignment * kAlignment;
  Slot* slot = slotWithRoom(room);
  if (slot == nullptr) return copyWithoutBuffer(chunk);
  std::byte* packed = slot->buffer + slot->used;
  if (chunk.direction == Direction::Upload) pack(packed, chunk);
  slot->used += room;
  engine_.start(through(packed, chunk));
  if (chunk.direction == Direction::Download) slot->deliveries.push_back({chunk, packed});
}

void Transfers::copyWithoutBuffer(const Copy& chunk) {
  // Still by way of our own memory: the caller's may be partly pinned, which drivers refuse.
  std::vector<std::byte> packed(chunk.bytes * chunk.rows);
  if (chunk.direction == Direction::Upload) pack(packed.data(), chunk);
  engine_.copyPageable(through(packed.data(), chunk));
  if (chunk.direction == Direction::Download) unpack(packed.data(), chunk);
}

Transfers::Slot* Transfers::slotWithRoom(uint64_t bytes) {
  if (!ring_.empty() && !ring_.back().fenced) {
    Slot& newest = ring_.back();
    if (newest.used + bytes <= BufferPool::kBufferBytes) return &newest;
    engine_.setFence(newest.fence);
    newest.fenced = true;
  }
  if (std::byte* buffer = ring_.size() < Engine::kFences ? pool_->tryTake() : nullptr) {
    return &ring_.emplace_back(Slot{buffer, static_cast<unsigned>(ring_.size())});
  }
  if (ring_.empty()) return nullptr;

  Slot& oldest = ring_.front();
  engine_.waitForFence(oldest.fence);
  deliver(oldest);
  ring_.push_back(Slot{oldest.buffer, oldest.fence});
  ring_.pop_front();
  return &ring_.back();
}

void Transfers::deliver(Slot& slot) {
  for (const Delivery& delivery : slot.deliveries) unpack(delivery.packed, delivery.copy);
  slot.deliveries.clear();
}

}  // namespace offload::staging
