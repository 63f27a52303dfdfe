#pragma once

#include <array>

#include "hsa/site.h"
#include "hsa/timeline.h"
#include "staging/engine.h"

namespace offload::hsa {

// One stream's copies, each a step of its timeline.
class HsaEngine final : public staging::Engine {
 public:
  HsaEngine(const Site& site, Timeline& timeline) : site_(site), timeline_(timeline) {}

  void start(const staging::Copy& copy) override;
  void copyPageable(const staging::Copy& copy) override;
  void setFence(unsigned fence) override { fences_[fence] = timeline_.submitted(); }
  void waitForFence(unsigned fence) override { timeline_.waitFor(fences_[fence]); }
  void waitForAll() override { timeline_.waitForAll(); }

  void copyOnDevice(Address target, Address source, uint64_t bytes);

 private:
  void submit(Address target, Agent to, Address source, Agent from, uint64_t bytes);

  const Site site_;
  Timeline& timeline_;
  std::array<uint64_t, kFences> fences_{};
};

}  // namespace offload::hsa
