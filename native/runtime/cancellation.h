#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "backend.h"
#include "runtime/command.h"
#include "runtime/failures.h"
#include "runtime/unseen-work.h"

namespace offload {

// What may cancel a queue's commands. A queue with a signal is also cancelled by its thread's end.
enum class Cancellable : uint8_t { Never, ByThreadEnd, BySignal };

// Says which of a queue's commands are no longer wanted. The queue's JavaScript thread changes it,
// and any thread reads it.
class Cancellation {
 public:
  // The queue must be idle.
  void reset();
  void abort();
  // Call this once at most.
  void drop(std::shared_ptr<const UnseenWork> work);

  bool isAborted() const { return isAborted_; }
  bool hasBegun() const { return isAborted_ || isDropping_; }
  // Whether the command is skipped, or stopped if it is a running kernel.
  bool covers(const Command& command) const { return hasBegun() && isUnwanted(command); }
  // What a skipped command poisons its outputs with.
  failures::Id failure() const { return failure_; }

 private:
  bool isUnwanted(const Command& command) const;

  std::atomic<failures::Id> failure_{0};
  std::atomic<bool> isAborted_{false};
  std::atomic<bool> isDropping_{false};
  std::shared_ptr<const UnseenWork> unseen_;  // set before `isDropping_`
};

class KernelCancellation final : public CancellationPoint {
 public:
  KernelCancellation(const Cancellation& queue, const Command& launch, Cancellable cancellable)
      : queue_(queue), launch_(launch), cancellable_(cancellable) {}

  void throwIfCancelled() const override {
    if (queue_.covers(launch_)) throw failures::find(queue_.failure());
  }
  bool isUrgent() const override { return cancellable_ == Cancellable::BySignal; }

 private:
  const Cancellation& queue_;
  const Command& launch_;
  Cancellable cancellable_;
};

}  // namespace offload
