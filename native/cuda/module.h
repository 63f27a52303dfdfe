#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "backend.h"
#include "cuda/primary-context.h"

namespace offload::cuda {

// Its context must be current for every call but info(), handle() and readParameters().
class CudaFunction final : public Function {
 public:
  CudaFunction(const PrimaryContext& context, FunctionHandle handle, uint32_t deviceSharedBytes);

  const FunctionInfo& info() const override { return info_; }
  Parameters readParameters() const override;
  FunctionHandle handle() const { return handle_; }

  // Opts in to more dynamic shared memory than the default, the first time that a launch needs it.
  void allowSharedBytes(uint32_t bytes);

 private:
  uint32_t attribute(FunctionAttribute which) const;

  const PrimaryContext& context_;
  const Driver& driver_;
  const FunctionHandle handle_;
  FunctionInfo info_;
  std::atomic<uint32_t> allowedSharedBytes_;
};

// The driver takes no length with an image, so the caller must have checked its structure.
std::unique_ptr<Module> loadModule(const PrimaryContext& context, uint32_t deviceSharedBytes,
                                   const std::vector<std::byte>& image);

}  // namespace offload::cuda
