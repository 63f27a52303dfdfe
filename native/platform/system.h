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
// The most address space that this process may have.
uint64_t addressSpaceLimit();
// The processor's model, or empty where the system does not tell.
std::string processorName();
// This text differs between any two processors for which a compiler's native target may differ.
std::string processorIdentity();
// Lists the features that this processor and system support, among those that a bundle's code may
// need.
std::vector<std::string> processorFeatures();

// Reads a clock that ticks every few milliseconds, at a fraction of the cost of a precise one.
int64_t coarseTime();

// Call it from an exit handler. The other handlers still run.
[[noreturn]] void changeExitStatus(int status);

// Text that cannot be written is dropped.
void writeToStandardOutput(const char* text, size_t bytes) noexcept;

// Loads a shared object from memory, always as a new copy. It keeps a file open only if that is for
// a debugger to read. Throws std::runtime_error with the cause.
std::unique_ptr<Library> loadLibrary(const std::vector<std::byte>& image,
                                     bool isForDebugger = false);

}  // namespace offload::platform
