#pragma once

#include <deque>

#include "cuda/event.h"
#include "cuda/primary-context.h"
#include "staging/engine.h"

namespace offload::cuda {

// A driver stream: its copies and its waits. The context must be current, except to make and
// destroy it.
class CudaEngine final : public staging::Engine {
 public:
  CudaEngine(const PrimaryContext& context, uint64_t maxPitch);
  ~CudaEngine() override;

  StreamHandle handle() const { return handle_; }

  void start(const staging::Copy& copy) override;
  void copyPageable(const staging::Copy& copy) override;
  void setFence(unsigned fence) override { fences_[fence].record(handle_); }
  void waitForFence(unsigned fence) override { fences_[fence].wait(); }
  void waitForAll() override;

 private:
  void startRow(const staging::Copy& copy, uint64_t row);
  void startRows(const staging::Copy& copy);

  const PrimaryContext& context_;
  const Driver& driver_;
  const uint64_t maxPitch_;
  Event end_;
  std::deque<Event> fences_;
  StreamHandle handle_ = nullptr;
};

}  // namespace offload::cuda
