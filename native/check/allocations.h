// What lies in each block of the CPU devices' memory, for the whole process. It is empty unless the
// check is on. Any thread may call these, and they ignore an address that is in no block.
//
// Calls tell it of allocations and frees as they are made, while earlier launches may be pending.
// So each has a time, and a launch sees the table as it was at the launch's own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "check/global-memory.h"
#include "check/written-bits.h"

namespace offload::check::allocations {

using Time = uint64_t;

// It is later than all that has happened, and earlier than all that will.
Time tick();

// Until it is described, a block holds one unnamed array that fills it.
void addBlock(uintptr_t start, uint64_t bytes);
void removeBlock(uintptr_t start);

// The block that holds `array` now holds nothing else.
void describe(GlobalArray array, bool isUnwritten);
void setFreed(uintptr_t address, bool isFreed);
bool isFreed(uintptr_t address);
// The program has taken the array's address.
void expose(uintptr_t address);

// Queues call these as their commands run.
void noteWrite(uintptr_t start, uint64_t bytes, uint64_t rows = 1, uint64_t pitch = 0);
void noteCopy(uintptr_t target, uintptr_t source, uint64_t bytes);
void noteUncheckedKernel();
// Frees the bits of an array that no command can still use.
void forgetWrites(uintptr_t address);

// A block's array, as a launch sees it.
struct Sighting {
  std::shared_ptr<const GlobalArray> array;
  std::shared_ptr<WrittenBits> written;  // null if every byte counts as written
  bool isFreed = false;
  bool isExposed = false;
};

struct Neighbours {
  std::optional<Sighting> below;  // the last array that starts at or before the address
  std::optional<Sighting> above;  // the next
};

Neighbours around(uintptr_t address, Time time);

}  // namespace offload::check::allocations
