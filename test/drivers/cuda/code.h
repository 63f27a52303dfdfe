// A module's code, loaded: a host build from the stand-in NVRTC, or a translation of real PTX.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernel-abi.h"
#include "kernel-runner.h"

namespace stand_in {

struct KernelCode {
  std::vector<Parameter> parameters;
  unsigned launchBound;
  unsigned staticBytes;
  uint3 requiredBlock;  // or zeros
  // Gives zero, or the number of a fault. It fills in the launch's `entry` if it needs one.
  std::function<int(Launch)> run;
};

class Code {
 public:
  struct Variable {
    std::string name;
    uintptr_t address;
    uint64_t bytes;
  };

  virtual ~Code() = default;
  virtual std::vector<Variable> variables() const = 0;
  // Throws Refusal. The result may be used for as long as this exists.
  virtual KernelCode kernel(const std::string& name) const = 0;
};

// These throw BadImage, or std::runtime_error if the loader refuses the library.
std::unique_ptr<Code> loadHostBuild(const std::string& library);
std::unique_ptr<Code> loadPtx(const std::string& text);

}  // namespace stand_in
