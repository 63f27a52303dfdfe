// The DMA engine, as far as ROCr uses it for linear copies.
#include <cstring>

#include "driver/events.h"
#include "driver/memory.h"
#include "driver/queue.h"

namespace stand_in::kfd {
namespace {

enum Opcode : uint8_t {
  kPad = 0,
  kCopy = 1,
  kStore = 5,
  kInterrupt = 6,
  kPoll = 8,
  kAdd = 10,
  kTimestamp = 13,
  kFlushCaches = 17,
};

// Returns the packet's length in words.
unsigned run(const Queue& queue, const uint32_t* words) {
  const auto wide = [&](int at) { return words[at] | uint64_t{words[at + 1]} << 32; };
  switch (words[0] & 0xff) {
    case kPad:
      return 1 + (words[0] >> 16 & 0x3fff);
    case kCopy: {
      const uint64_t bytes = (words[1] & 0x3fffffff) + 1;
      std::memcpy(memory::reach(queue.gpu, wide(5), bytes),
                  memory::reach(queue.gpu, wide(3), bytes), bytes);
      return 7;
    }
    case kStore:
      __atomic_store_n(reinterpret_cast<uint32_t*>(wide(1)), words[3], __ATOMIC_RELEASE);
      return 4;
    case kInterrupt:
      events::set(words[1] & 0xfffffff);
      return 2;
    case kPoll:
      if (words[0] >> 31 == 0) return 6;  // of a register, not of memory
      queue.waitUntil([&] {
        const auto* watched = reinterpret_cast<uint32_t*>(wide(1));
        return (__atomic_load_n(watched, __ATOMIC_ACQUIRE) & words[4]) == words[3];
      });
      return 6;
    case kAdd:
      __atomic_add_fetch(reinterpret_cast<uint64_t*>(wide(1)), wide(3), __ATOMIC_RELEASE);
      return 8;
    case kTimestamp:
      *reinterpret_cast<uint64_t*>(wide(1)) = ticks();
      return 3;
    case kFlushCaches:
      return 5;
    default:
      violation("an unknown DMA packet, " + std::to_string(words[0]));
  }
}

}  // namespace

void stepCopyQueue(Queue& queue) {
  const uint64_t at = *queue.readIndex;  // in bytes
  queue.waitUntil([&] { return queue.rung() > static_cast<int64_t>(at); });
  const unsigned words = run(queue, reinterpret_cast<uint32_t*>(queue.ring + at % queue.ringBytes));
  __atomic_store_n(queue.readIndex, at + 4 * words, __ATOMIC_RELEASE);
}

}  // namespace stand_in::kfd
