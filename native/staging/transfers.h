#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "backend.h"
#include "staging/buffer-pool.h"
#include "staging/engine.h"
#include "staging/host-ranges.h"

namespace offload::staging {

// One stream's uploads and downloads. Pinned memory goes straight to the engine. Other memory goes
// through a short ring of pooled buffers: the host fills or empties one while the device works on
// the rest, and small copies share one.
class Transfers {
 public:
  Transfers(Engine& engine, std::shared_ptr<BufferPool> pool);
  // The device must have stopped using the buffers.
  ~Transfers();
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;

  void start(Direction direction, const Transfer& transfer);
  // Waits for all the engine's work, delivers the downloads, and gives back the buffers.
  void finish();
  // Forgets the downloads that have not been delivered.
  void abandonDownloads() noexcept;
  bool holdsBuffers() const { return !ring_.empty(); }

 private:
  // A download whose rows are on their way to a buffer, packed.
  struct Delivery {
    Copy copy;
    const std::byte* packed;
  };

  struct Slot {
    std::byte* buffer;
    unsigned fence;
    bool fenced = false;  // nothing more goes into it
    uint64_t used = 0;
    std::vector<Delivery> deliveries{};
  };

  void startInChunks(const Copy& copy);
  void startChunk(const Copy& chunk);
  void copyWithoutBuffer(const Copy& chunk);
  // Null when the stream has no buffer and can get none.
  Slot* slotWithRoom(uint64_t bytes);
  static void deliver(Slot& slot);

  Engine& engine_;
  const std::shared_ptr<BufferPool> pool_;
  std::deque<Slot> ring_;  // oldest first
  HostRanges stagedDownloads_;
  HostRanges directDownloads_;
};

}  // namespace offload::staging
