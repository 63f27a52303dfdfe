// Finds the thread at fault from the trail that a module leaves.
#pragma once

#include <cstdint>

#include "../prelude/ptx/abi.h"

namespace offload::cpu {

struct Culprit {
  unsigned lane;
  uintptr_t address;
};

unsigned firstActiveLane(const offload_abi::ptx::Trail& trail);

// `reported` is the address of a signal, or 0 if the processor gave none.
Culprit findCulprit(const offload_abi::ptx::Trail& trail, const offload_abi::ptx::Site& site,
                    uintptr_t reported);

}  // namespace offload::cpu
