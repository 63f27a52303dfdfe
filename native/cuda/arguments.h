#pragma once

#include <array>
#include <vector>

#include "backend.h"
#include "cuda/api.h"

namespace offload::cuda {

// A launch's arguments in one of the two forms that the driver takes. The other form is null. They
// point into the launch and into this object, so the driver must copy them before the next set().
class KernelArguments {
 public:
  void set(const Launch& launch) {
    auto* arguments = const_cast<std::byte*>(launch.arguments);
    // The driver gets a pointer to each argument, and places it itself. Its layout differs from a C
    // struct's when a parameter is aligned to more than 16 bytes.
    list_.clear();
    for (uint32_t i = 0; i < launch.parameterCount; i++) {
      list_.push_back(arguments + launch.offsets[i]);
    }
    // The driver reads as many pointers as the kernel has parameters, which is unsafe for a list
    // that could not be checked. Such a list goes as one buffer with its size. That layout is
    // right, since users can name only types that are aligned to 16 bytes at most.
    bufferBytes_ = launch.offsets == nullptr ? launch.argumentBytes : 0;
    extra_ = {reinterpret_cast<void*>(kLaunchBuffer), arguments,
              reinterpret_cast<void*>(kLaunchBufferSize), &bufferBytes_, nullptr};
  }

  void** list() { return list_.empty() ? nullptr : list_.data(); }
  void** extra() { return bufferBytes_ == 0 ? nullptr : extra_.data(); }

 private:
  std::vector<void*> list_;
  size_t bufferBytes_ = 0;
  std::array<void*, 5> extra_{};
};

}  // namespace offload::cuda
