// The shadow of one window of shared memory, which holds some arrays and the gaps round them. Each
// OS thread has its own, and uses it for one block after another.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/global-memory.h"
#include "check/shadow.h"
#include "platform/pages.h"

namespace offload::check {

// A barrier orders every access before it, so the line lists only those since.
struct SharedLine : Line {
  uint64_t since;  // the time of that barrier, or 0 if the line has never been used
  Bytes usable;    // these are in an array
  Bytes written;   // by this block
  // Like `settled`, but only for one warp at one time, which `warpStamp` gives.
  Bytes settledInWarp;
  uint64_t warpStamp;
  uint64_t loggedSince;       // the barrier after which a read of it last went into the ReadLog
  uint64_t loggedWholeSince;  // the same, if all of it had been written by then
};

// The lines from a window's first array to its last.
struct SharedLines {
  SharedLine* data = nullptr;
  uintptr_t first = 0;  // an address over kLineBytes
  uintptr_t count = 0;

  bool has(uintptr_t address) const { return (address >> kLineShift) - first < count; }
  SharedLine& at(uintptr_t address) const { return data[(address >> kLineShift) - first]; }
};

class SharedShadow {
 public:
  // The arrays are in order of address. Throws std::bad_alloc.
  void declare(uintptr_t start, uintptr_t end, std::vector<GlobalArray> arrays);
  bool isDeclared() const { return windowBytes_ != 0; }

  bool contains(uintptr_t address) const { return address - windowStart_ < windowBytes_; }
  // Returns null before the first array and after the last. The line may be out of date.
  SharedLine* find(uintptr_t address) const {
    return lines_.has(address) ? &lines_.at(address) : nullptr;
  }
  SharedLines lines() const { return lines_; }
  // Brings a line up to date, for a block that began and last passed a barrier at these times.
  void renew(SharedLine& line, uint64_t blockTime, uint64_t barrierTime) const {
    if (line.since == 0) line.usable = usableIn(line);
    if (line.since < blockTime) line.written = 0;
    line.since = barrierTime;
    line.count = 0;
    line.settled.store(0, std::memory_order_relaxed);
  }
  // The array that has the address, or else the closest. Null if there are none.
  const GlobalArray* nearest(uintptr_t address) const;

 private:
  Bytes usableIn(const SharedLine& line) const;

  uintptr_t windowStart_ = 0;
  uintptr_t windowBytes_ = 0;
  SharedLines lines_;
  std::optional<platform::AddressRange> pages_;
  std::vector<GlobalArray> arrays_;
};

}  // namespace offload::check
