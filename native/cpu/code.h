#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "../prelude/abi.h"
#include "backend.h"

namespace offload::cpu {

// The CPU device has the limits that every GPU since the A100 meets, so it refuses a launch that
// one of them would.
using offload_abi::kMaxThreadsPerBlock;
constexpr uint32_t kMaxSharedBytes = 99 << 10;

// A kernel's machine code, from either engine.
class Code {
 public:
  struct Traits {
    const char* name;
    uint32_t staticSharedBytes;
    uint32_t launchBound;  // the most threads in a block, or 0 if the kernel sets no bound
    uint32_t argumentBytes;
    Dim3 requiredBlock;  // the only shape that it may have, or zeros
    bool isChecked;      // it tells the checker what it does
  };

  explicit Code(const Traits& traits) : traits_(traits) {}
  virtual ~Code() = default;

  const Traits& traits() const { return traits_; }
  // Runs `count` blocks of a launch on this thread. Throws KernelFault, Unsupported or OutOfMemory,
  // after which the thread can still run kernels. Once `abandoned` is true, it may return with the
  // work undone. `abandoned` may be null.
  virtual void runBlocks(const Launch& launch, uint64_t first, uint64_t count,
                         const std::atomic<bool>* abandoned) const = 0;
  // The place in the source of a site of checked code, such as "sum.cu:7", or empty.
  virtual std::string placeOfSite(uint32_t site) const = 0;

 private:
  Traits traits_;
};

inline offload_abi::Index toIndex(const Dim3& size) { return {size[0], size[1], size[2]}; }

// Dynamic shared memory is aligned to 256 bytes, and ends where the addresses begin to fault.
inline uint32_t roomForDynamicShared(const Launch& launch) {
  constexpr uint32_t kAlignment = 256;
  return (launch.sharedBytes + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace offload::cpu
