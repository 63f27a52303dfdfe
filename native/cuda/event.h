#pragma once

#include <chrono>
#include <thread>

#include "cuda/primary-context.h"

namespace offload::cuda {

// Asks `query` until its work is over, or has proved long enough to sleep through. Waking from the
// driver's sleep costs more than short work takes, and the driver's other way to wait never sleeps.
template <class Query>
Result pollBriefly(const Query& query) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kYieldAfter = std::chrono::microseconds(30);
  constexpr auto kGiveUpAfter = std::chrono::microseconds(500);
  const auto start = Clock::now();
  for (;;) {
    const Result result = query();
    if (result != kNotReady) return result;
    const auto waited = Clock::now() - start;
    if (waited > kGiveUpAfter) return kNotReady;
    if (waited > kYieldAfter) std::this_thread::yield();
  }
}

// A point in a stream, made when first recorded. The context must be current, except to destroy it.
class Event {
 public:
  enum class Timed : bool { No, Yes };

  Event(const PrimaryContext& context, Timed timed) : context_(context), timed_(timed) {}
  ~Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record(StreamHandle stream);
  void wait() const;
  // Like wait(), for work that is known to be long.
  void sleepUntilDone() const;
  // Both events are timed and done.
  double millisecondsSince(const Event& start) const;

 private:
  const PrimaryContext& context_;
  const Timed timed_;
  EventHandle handle_ = nullptr;
};

}  // namespace offload::cuda
