#pragma once

#include <cstddef>
#include <vector>

#include "cuda/monitor.h"
#include "kernel-abi.h"

namespace stand_in {

struct Launch {
  const Entry* entry;
  bool hasBarriers;
  uint3 grid, block;
  unsigned sharedBytes;
  std::vector<std::vector<std::max_align_t>> arguments;
};

// Runs every thread, one after another. Gives a sticky error or success.
Result runKernel(const Launch& launch);

// From now on a kernel's bad access ends that kernel, and the host's touch of the driver's memory
// is explained before it ends the process.
void catchFaults();

}  // namespace stand_in
