#pragma once

#include <memory>
#include <vector>

#include "backend.h"
#include "hsa/agents.h"
#include "hsa/layout.h"

namespace offload::hsa {

struct HsaFunction final : Function {
  const FunctionInfo& info() const override { return limits; }
  Parameters readParameters() const override { return layout.parameters; }

  FunctionInfo limits;
  KernelLayout layout;
  uint64_t kernelObject = 0;
  uint32_t staticSharedBytes = 0;
  uint32_t privateBytes = 0;
};

std::unique_ptr<Module> loadModule(const Rocr& rocr, const Gpu& gpu,
                                   const std::vector<std::byte>& image);

}  // namespace offload::hsa
