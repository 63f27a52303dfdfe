// The memory that a thread lends to kernels that were translated from PTX.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "platform/pages.h"

namespace offload::cpu {

// A block's shared memory. The addresses on both sides fault, as far as a shared address reaches.
class SharedWindow {
 public:
  // Throws OutOfMemory.
  SharedWindow();

  std::byte* start() const { return range_->start() + margin_; }
  // The distance from start() to an address in the window or its margins.
  std::optional<int64_t> offsetOf(uintptr_t address) const;

 private:
  bool reserve(size_t margin);

  size_t margin_ = 0;
  std::optional<platform::AddressRange> range_;
};

// Holds the registers and the local memory of a block's threads. It is kept from one run to the
// next, so that a small launch makes no system call.
class Scratch {
 public:
  // Gives a large area back to the system when a run ends.
  class Loan {
   public:
    explicit Loan(Scratch& scratch) : scratch_(scratch) {}
    ~Loan();
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

    // The memory is aligned to 256 bytes. Returns null if the system refuses it.
    std::byte* take(uint64_t bytes) noexcept;

   private:
    Scratch& scratch_;
  };

 private:
  std::optional<platform::GuardedPages> pages_;
  uint64_t capacity_ = 0;
};

// A kernel's malloc and free. Blocks outlive their launch, and any thread may free them.
void* allocateForKernel(uint64_t bytes, uint64_t alignment) noexcept;
// Returns false, and does nothing, unless `block` is null or is allocated now.
bool freeForKernel(void* block) noexcept;

}  // namespace offload::cpu
