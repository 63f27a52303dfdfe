#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "backend.h"
#include "cpu/code.h"

namespace offload::cpu {

class Kernel final : public Function {
 public:
  explicit Kernel(std::unique_ptr<Code> code);

  const FunctionInfo& info() const override { return info_; }
  const Code& code() const { return *code_; }
  // Runs every block. Throws KernelFault or Aborted, after which the device is still usable.
  void launch(const Launch& launch);

 private:
  void check(const Launch& launch) const;
  void runInParallel(const Launch& launch, uint64_t firstBlock, uint64_t endBlock);

  std::unique_ptr<Code> code_;
  FunctionInfo info_;
  // The time that recent launches took, or 0 if it must be measured. It only decides whether the
  // thread pool helps.
  std::atomic<float> nanosecondsPerThread_{0};
};

}  // namespace offload::cpu
