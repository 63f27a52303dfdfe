#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "cpu/heap.h"

namespace offload::cpu {

// The heap under OFFLOAD_CHECK. Its blocks are fenced, and the checker knows them all. A freed
// block waits in a quarantine before its addresses are used again, so that a stale pointer to it
// shows as one. The quarantine is no part of any device's memory.
class CheckedHeap {
 public:
  // It is never destroyed, like the heap.
  static CheckedHeap& instance();

  // Returns null when the system has no more memory.
  std::byte* allocate(uint64_t bytes);
  void free(std::byte* block, uint64_t bytes);
  // Works like Context::renew.
  std::byte* renew(std::byte* block, uint64_t bytes, std::function<bool()> isIdle);

 private:
  struct Freed {
    std::byte* block;
    uint64_t bytes;
    std::function<bool()> isIdle{};
  };

  CheckedHeap();
  // The caller of these holds the mutex.
  std::byte* allocateBlock(uint64_t bytes);
  void sweep();
  void rest(std::byte* block, uint64_t bytes);
  void evictOldest();

  Heap& heap_ = Heap::instance();
  const uint64_t mostRestingBytes_;
  std::mutex mutex_;
  std::deque<Freed> busy_;  // pending commands may still use these
  std::deque<Freed> resting_;
  uint64_t busyBytes_ = 0;
  uint64_t restingBytes_ = 0;
};

}  // namespace offload::cpu
