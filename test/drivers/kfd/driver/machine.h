// What every part of the driver stand-in knows.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>

namespace stand_in::kfd {

// As in the topology that hsa-stand-in.js writes.
constexpr uint32_t kGpus = 2;
constexpr uint32_t kFirstGpuId = 1000;
constexpr uint32_t kWavefrontSizes[kGpus] = {64, 32};
constexpr uint64_t kMemoryBytes = 4ULL << 30;

constexpr uint64_t kTicksPerSecond = 1'000'000'000;
inline uint64_t ticks() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

// A mistake that a real GPU might hide, or turn into wrong results.
[[noreturn]] inline void violation(const std::string& what) {
  dprintf(STDERR_FILENO, "KFD stand-in: violation: %s\n", what.c_str());
  _exit(70);
}

// Thrown to end a queue's thread.
struct Halt {};

}  // namespace stand_in::kfd
