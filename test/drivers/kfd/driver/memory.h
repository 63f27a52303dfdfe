// The buffers that ROCr has made, and which GPUs have each one mapped.
#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>

namespace stand_in::kfd::memory {

// The file behind every device node: ROCr maps buffers and doorbells from it.
int backingFile();
uint64_t doorbellOffset(uint32_t gpu, uint32_t slot);
uint64_t* doorbell(uint32_t gpu, uint32_t slot);

// False if the GPU is full.
bool allocate(kfd_ioctl_alloc_memory_of_gpu_args& request);
void free(uint64_t handle);
void setMapped(uint64_t handle, const uint32_t* gpuIds, uint32_t count, bool isMapped);
uint64_t available(uint32_t gpu);

// Where a GPU's bytes are on the host. Outside any buffer, it raises a memory fault and throws
// Halt.
char* reach(uint32_t gpu, uint64_t address, uint64_t bytes);
// A violation if the address is in a buffer that the GPU has not been given.
void checkAccess(uint32_t gpu, uint64_t address);
bool isOnDevice(uint64_t address);

}  // namespace stand_in::kfd::memory
