#pragma once

#include <hsa/hsa.h>

#include <cstdint>

namespace stand_in::kfd {

// Checks a packet, and runs its kernel's host build. Gives zero, or the number of a fault.
int dispatch(uint32_t gpu, const hsa_kernel_dispatch_packet_t& packet);

}  // namespace stand_in::kfd
