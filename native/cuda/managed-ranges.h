#pragma once

#include <map>
#include <mutex>

#include "backend.h"

namespace offload::cuda {

// The managed blocks of every device. Kernels write them, so a copy to or from one has to take its
// turn in the stream; staging would touch it too early or too late.
class ManagedRanges {
 public:
  void add(Address start, uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    startByEnd_[start + bytes] = start;
  }

  void remove(Address start) {
    const std::lock_guard lock(mutex_);
    const auto block = startByEnd_.upper_bound(start);
    if (block != startByEnd_.end() && block->second == start) startByEnd_.erase(block);
  }

  bool contains(const std::byte* host) const {
    const auto address = reinterpret_cast<Address>(host);
    const std::lock_guard lock(mutex_);
    const auto block = startByEnd_.upper_bound(address);
    return block != startByEnd_.end() && block->second <= address;
  }

 private:
  mutable std::mutex mutex_;
  std::map<Address, Address> startByEnd_;
};

}  // namespace offload::cuda
