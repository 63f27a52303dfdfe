// Checks the accesses of the blocks that one OS thread runs: their bounds, whether what they read
// was written, and their races.
#pragma once

#include <array>
#include <cstdint>
#include <set>

#include "check/global-memory.h"
#include "check/global-shadow.h"
#include "check/ordering.h"
#include "check/races.h"
#include "check/shared-shadow.h"
#include "check/violations.h"

namespace offload::check {

// What all the OS threads of a launch have in common.
struct Common {
  Common(GlobalMemory& memory, uint64_t mostShadowBytes)
      : memory(memory), budget(mostShadowBytes), releases(budget), violations(budget) {}

  GlobalMemory& memory;
  Budget budget;
  GlobalShadow shadow;
  Releases releases;
  Violations violations;
};

// Bytes that lie side by side, and are used by one thread or by threads that are next to each
// other.
struct Span {
  uintptr_t start;
  uint64_t bytes;
  uint32_t site;
  unsigned thread;  // the first
  Use use;
  uint8_t shift = kLineShift;  // these two are as in a Record
  uint8_t partner = 0;
  bool needsValue = !isWrite(use);  // the bytes should have been written
  const std::byte* values = nullptr;

  unsigned threadAt(uintptr_t address) const {
    return shift == kLineShift ? thread : thread + (static_cast<int64_t>(address - start) >> shift);
  }
};

class AccessChecker {
 public:
  // A write whose value is not known yet is checked in two steps.
  enum Steps : uint8_t { kBounds = 1, kRaces = 2, kBoth = 3 };

  AccessChecker(Common& common, const Ordering& ordering)
      : common_(common), ordering_(ordering), space_(common.budget), finder_(ordering, space_) {}

  SharedShadow statics;
  SharedShadow dynamic;

  bool isShared(uintptr_t address) const {
    return statics.contains(address) || dynamic.contains(address);
  }

  // Deals with a plain read within one line if that is easy, and says whether it was. Most are.
  bool tryRead(const Span& span) {
    const Bytes bytes = bytesAt(span.start % kLineBytes, span.bytes);
    SharedLine* line = statics.find(span.start);
    if (line == nullptr) line = dynamic.find(span.start);
    if (line == nullptr) {
      const Line* global = common_.shadow.find(span.start);
      return global != nullptr && (bytes & ~global->settled.load(std::memory_order_relaxed)) == 0;
    }
    if (line->since != ordering_.barrierTime()) return false;
    if ((bytes & ~line->settled.load(std::memory_order_relaxed)) == 0) return true;
    if ((bytes & ~line->fresh) == 0 && line->count < line->capacity) {
      line->fresh &= ~bytes;
      finder_.append(*line, recordOf(span, span.start, bytes));
      return true;
    }
    return (bytes & ~line->settledInWarp) == 0 && line->warpStamp == warpStampOf(span);
  }

  void check(const Span& span, Steps steps = kBoth);
  void reportMisaligned(const Span& span, unsigned alignment);
  // Notes the site of the plain read from which a thread has the expected value for its swap.
  void noteSeedIn(uintptr_t address, unsigned thread);
  void noteSeed(uint32_t site);
  void forget(uintptr_t start, uint64_t bytes);

  // Returns false if one with this kind and these sites has been reported already.
  bool isNew(Violation::Kind kind, uint32_t site, uint32_t otherSite = 0) const {
    return reported_.count({kind, site, otherSite}) == 0;
  }
  void report(Violation violation);

 private:
  Record recordOf(const Span& span, uintptr_t address, Bytes bytes) const {
    const auto thread = static_cast<int16_t>(span.threadAt(address - address % kLineBytes));
    return {bytes,  ordering_.now(), ordering_.block(), span.site,
            thread, span.shift,      span.partner,      span.use};
  }

  // It is 0 if the span's threads are not all in one warp.
  uint64_t warpStampOf(const Span& span) const {
    const unsigned warp = span.thread / kWarpSize;
    const unsigned last = span.threadAt(span.start + span.bytes - 1) + span.partner;
    return last / kWarpSize == warp ? ordering_.now() * kWarpSize + warp : 0;
  }

  // The part of a span that lies in one line.
  struct Piece {
    const Span& span;
    uintptr_t address;
    Record record;
    const std::byte* values;
  };

  // These return the bytes that nothing had written.
  Bytes checkShared(const SharedShadow& shadow, const Piece& piece, Steps steps);
  Bytes checkGlobal(const Extent& extent, const Piece& piece, Steps steps);
  const Extent& extentAt(uintptr_t address);
  void judgeSuspects(const Piece& piece);
  void reportAt(Violation::Kind kind, const Span& span, uintptr_t address);
  void locate(Violation& violation);

  Common& common_;
  const Ordering& ordering_;
  ShadowSpace space_;
  RaceFinder finder_;
  std::array<Extent, 16> extents_{};  // the last few that were used
  unsigned oldestExtent_ = 0;
  std::set<Violations::Key> reported_;
  std::set<uint32_t> seeds_;
};

}  // namespace offload::check
