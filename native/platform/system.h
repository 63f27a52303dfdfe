// The machine's processors and memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "platform/library.h"

namespace offload::platform {

// The cores that this process may run on; at least one.
uint32_t usableCores();
uint64_t physicalMemory();
// The processor's model, or empty where the system does not tell.
std::string processorName();

// Changes every few milliseconds, and costs a fraction of a precise clock to read.
int64_t coarseTime();

constexpr size_t kHugePageBytes = size_t{2} << 20;

// Zeroed pages that start at a multiple of kHugePageBytes, in huge pages where whole ones fit.
// Null if the system has none to give.
std::byte* mapPages(size_t bytes) noexcept;
void unmapPages(std::byte* start, size_t bytes) noexcept;

// Loads a shared object from memory, always as a new copy, and keeps no file open. Throws
// std::runtime_error with the cause.
std::unique_ptr<Library> loadLibrary(const std::vector<std::byte>& image);

}  // namespace offload::platform
