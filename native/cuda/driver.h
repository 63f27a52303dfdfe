#pragma once

#include <string>

#include "cuda/api.h"
#include "error.h"

namespace offload::cuda {

// The driver's functions, and its results as errors.
class Driver : public Api {
 public:
  // Opens and initializes the driver, which is never closed. Throws NoDevice.
  static const Driver& open(const std::string& path);
  // The CUDA version of the driver that was opened, such as 12040, or 0.
  static int openedVersion();

  bool hasGraphs() const;

  // `doing` completes "CUDA could not ...".
  void check(Result result, const char* doing) const {
    if (result != kSuccess) throw errorFor(result, doing);
  }
  Error errorFor(Result result, const std::string& doing) const;

 private:
  std::string describe(Result result) const;
};

}  // namespace offload::cuda
