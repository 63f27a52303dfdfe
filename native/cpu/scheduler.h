#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "../prelude/abi.h"
#include "cpu/warp.h"
#include "platform/contexts.h"
#include "platform/pages.h"

namespace offload::cpu {

// Runs the threads of one block at a time, as fibers. They run in passes. In a pass, each fiber
// that can run does so once, in thread order, and then the scheduler works out which fibers are in
// the next pass.
class Scheduler {
 public:
  // A thread that waits for lanes which will never come.
  struct Deadlock {
    offload_abi::Index thread;
    unsigned lane;
    uint32_t mask;
    offload_abi::Fiber* fiber;
  };

  struct ReturnToPool {
    void operator()(Scheduler* scheduler) const;
  };
  using Lease = std::unique_ptr<Scheduler, ReturnToPool>;

  // Stacks are costly to make, so schedulers are pooled. This waits while too many stacks are in
  // use.
  static Lease lease(uint32_t threads);

  explicit Scheduler(uint32_t capacity);

  uint32_t capacity() const {
    return static_cast<uint32_t>(warps_.size()) * offload_abi::kWarpSize;
  }

  // These implement startFibers and nextFibers of offload_abi::Host. next() also returns null at a
  // deadlock.
  offload_abi::Fiber* start(const offload_abi::Index& block, void (*entry)(), bool portable);
  offload_abi::Fiber* next();
  std::optional<Deadlock> deadlock();

 private:
  void beginBlock();
  bool leaveBarrier();
  offload_abi::Fiber* link();

  offload_abi::Fiber caller_{};
  platform::GuardedPages stacks_;
  std::vector<offload_abi::Fiber> fibers_;
  std::vector<Warp> warps_;
  std::vector<uint32_t> linked_;  // for each warp, the lanes whose fibers are now linked in a list
  std::unique_ptr<platform::Contexts> contexts_;
  uint32_t threads_ = 0;
  uint32_t warpCount_ = 0;
  uint32_t running_ = 0;           // a bit for each warp in the current pass
  bool leftPlainBarrier_ = false;  // whether that pass began at a barrier that counts nothing
};

}  // namespace offload::cpu
