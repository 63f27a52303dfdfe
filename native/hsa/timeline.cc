#include "hsa/timeline.h"

namespace offload::hsa {
namespace {

// A fault leaves signals as they are, so a waiter has to look up now and then.
constexpr uint64_t kLooksPerSecond = 20;

}  // namespace

Timeline::Timeline(Rocr& rocr) : rocr_(rocr) {
  signals_.reserve(kSignals);
  while (signals_.size() < kSignals) {
    Signal signal{};
    if (const Result result = rocr_.hsa_signal_create(0, 0, nullptr, &signal)) {
      destroySignals();
      throw rocr_.errorFor(result, "create a signal");
    }
    signals_.push_back(signal);
  }
}

Timeline::~Timeline() {
  // A lost GPU's engines may still be watching them.
  if (finished_ == submitted_) destroySignals();
}

void Timeline::destroySignals() noexcept {
  for (const Signal signal : signals_) rocr_.hsa_signal_destroy(signal);
}

Signal Timeline::prepare() {
  rocr_.throwIfLost();
  // A signal is in use until the step after its own is over too.
  if (submitted_ - finished_ >= kSignals - 1) waitFor(submitted_ - kSignals / 2);
  const Signal signal = signalOf(submitted_);
  rocr_.hsa_signal_silent_store_relaxed(signal, 1);
  return signal;
}

std::optional<Signal> Timeline::pending() const {
  if (finished_ == submitted_) return std::nullopt;
  return signalOf(submitted_ - 1);
}

void Timeline::waitFor(uint64_t steps) {
  const uint64_t patience = rocr_.ticksPerSecond() / kLooksPerSecond;
  while (finished_ < steps) {
    rocr_.throwIfLost();
    const Signal last = signalOf(steps - 1);
    if (rocr_.hsa_signal_wait_scacquire(last, kLessThan, 1, patience, kWaitBlocked) == 0) {
      finished_ = steps;
      return;
    }
    // The steps after a failed copy never start.
    for (uint64_t step = finished_; step < steps; step++) {
      if (rocr_.hsa_signal_load_scacquire(signalOf(step)) >= 0) continue;
      rocr_.lose(Status::DeviceLost, "The GPU failed to do a copy.");
    }
  }
}

}  // namespace offload::hsa
