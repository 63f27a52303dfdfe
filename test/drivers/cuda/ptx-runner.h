#pragma once

#include "../prelude/ptx/abi.h"
#include "kernel-runner.h"

namespace stand_in {

// Runs every block of a translated kernel, one after another. Gives zero, or the number of a fault.
int runPtxKernel(const offload_abi::ptx::Kernel& kernel, const Launch& launch,
                 const char* arguments);

}  // namespace stand_in
