// Runs a host build of a kernel, for the stand-ins of both vendors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernel-abi.h"

namespace stand_in {

struct Launch {
  const Entry* entry;
  bool hasBarriers;
  uint3 grid, block;
  unsigned sharedBytes;
  std::vector<std::vector<std::max_align_t>> arguments;
  unsigned warpSize = 32;
};

constexpr int kBadAccess = 700;  // CUDA's number for it

// Runs every thread, one after another. Gives zero, or the number of a fault.
int runKernel(const Launch& launch);

// From now on a kernel's bad access ends that kernel, and any other ends the process. `explain`
// may print why, and says whether the address was the driver's.
void catchFaults(bool (*explain)(uintptr_t address));

}  // namespace stand_in
