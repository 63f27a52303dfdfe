// The check of one launch. docs/architecture.md describes how it works.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "../prelude/check-abi.h"
#include "check/finding.h"
#include "check/global-memory.h"

namespace offload::check {

// The launch that is checked.
struct Subject {
  std::string kernel;
  offload_abi::Index grid{};
  offload_abi::Index block{};
  std::function<std::string(uint32_t site)> placeOf;
};

// The dynamic shared memory of the blocks that one OS thread runs. An address in the rest of the
// window counts as an overrun of it. The window must not overlap that of the static variables.
struct DynamicShared {
  uintptr_t windowStart = 0;
  uintptr_t windowEnd = 0;
  uintptr_t start = 0;
  uint32_t bytes = 0;
};

class LaunchCheck {
 public:
  // `memory` must outlive it. Throws Unsupported if the grid has too many blocks to check.
  LaunchCheck(Subject subject, GlobalMemory& memory, uint64_t mostShadowBytes);
  ~LaunchCheck();

  // Has `runBlock(checker, block)` run each block in turn, on this thread. Several threads may call
  // it at once. It passes on what `runBlock` throws, and throws OutOfMemory if the shadow outgrows
  // its limit. `runBlock` must use runTrapping, which the checker then leaves.
  using RunBlock = std::function<void(offload_abi::check::Checker& checker, uint64_t block)>;
  void runBlocks(uint64_t first, uint64_t count, const DynamicShared& dynamicShared,
                 const RunBlock& runBlock);

  // Call it once no block is running, even if one has failed.
  Report report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace offload::check
