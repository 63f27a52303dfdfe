// The driver's events, on which ROCr's threads sleep.
#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>

namespace stand_in::kfd::events {

void create(kfd_ioctl_create_event_args& request);
void destroy(uint32_t id);
void set(uint32_t id, bool isSet = true);
void wait(kfd_ioctl_wait_events_args& request);
void raiseMemoryFault(uint32_t gpu, uint64_t address);

}  // namespace stand_in::kfd::events
