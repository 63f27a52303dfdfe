#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host-image.h"

namespace stand_in::kfd {

// A code object that ROCr has loaded, joined to the host build that is attached to it.
class Program {
 public:
  struct Kernel {
    // The first three are from its descriptor, as ROCr uploaded it.
    uint32_t sharedBytes, privateBytes, argumentBytes;
    const Entry* entry;
  };

  static std::shared_ptr<Program> holding(uint64_t kernelObject);
  Program(const char* elf, uint64_t base);

  const Kernel& kernelAt(uint64_t kernelObject) const;
  bool hasBarriers() const { return library_->hasBarriers(); }
  // The host build has variables of its own. This takes each side's changes to the other.
  void synchronizeVariables();

 private:
  struct Variable {
    char* onDevice;
    char* onHost;
    std::string agreed;
  };

  std::unique_ptr<HostLibrary> library_;
  std::map<uint64_t, Kernel> kernels_;
  std::mutex mutex_;
  std::vector<Variable> variables_;
};

}  // namespace stand_in::kfd
