#pragma once

#include <vector>

#include "backend.h"
#include "hsa/rocr.h"

namespace offload::hsa {

struct Gpu {
  Agent agent{};
  Pool memory{};
  DeviceInfo info;
};

struct Agents {
  Agent cpu{};
  Pool pinnedMemory{};
  Pool argumentMemory{};
  std::vector<Gpu> gpus;
};

// Throws NoDevice unless there is a GPU.
Agents findAgents(const Rocr& rocr);

}  // namespace offload::hsa
