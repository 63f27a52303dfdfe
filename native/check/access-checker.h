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
#include "check/read-log.h"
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
  unsigned shift = kLineShift;  // these two are as in a Record
  unsigned partner = 0;
  bool needsValue = !isWrite(use);  // the bytes should have been written
  const std::byte* values = nullptr;

  const std::byte* valuesAt(uintptr_t address) const {
    return values == nullptr ? nullptr : values + (address - start);
  }
  unsigned threadAt(uintptr_t address) const {
    return shift == kLineShift ? thread : thread + (static_cast<int64_t>(address - start) >> shift);
  }
};

class AccessChecker {
 public:
  AccessChecker(Common& common, const Ordering& ordering)
      : common_(common), ordering_(ordering), space_(common.budget), finder_(ordering, space_) {}

  SharedShadow statics;
  SharedShadow dynamic;

  bool isShared(uintptr_t address) const { return windowOf(address) != nullptr; }

  void checkReads(const Read* first, const Read* end);
  // A logged read has no time of its own. So call the first of these before the block's clock
  // ticks, or the second if that is for a barrier or a new block.
  void recordLoggedReads();
  void dropLoggedReads() { log_.clear(); }

  void check(const Span& span);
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
  const SharedShadow* windowOf(uintptr_t address) const {
    if (statics.contains(address)) return &statics;
    return dynamic.contains(address) ? &dynamic : nullptr;
  }
  SharedLine* findShared(uintptr_t address) const {
    SharedLine* line = statics.find(address);
    return line != nullptr ? line : dynamic.find(address);
  }

  Record recordOf(const Span& span, Use use, uintptr_t address, Bytes bytes) const {
    const auto thread = static_cast<int16_t>(span.threadAt(address - address % kLineBytes));
    return {bytes,
            ordering_.now(),
            ordering_.block(),
            span.site,
            thread,
            static_cast<uint8_t>(span.shift),
            static_cast<uint8_t>(span.partner),
            use};
  }

  // It is 0 if the span's threads are not all in one warp.
  uint64_t warpStampOf(const Span& span) const {
    const unsigned warp = span.thread / kWarpSize;
    const unsigned last = span.threadAt(span.start + span.bytes - 1) + span.partner;
    return last / kWarpSize == warp ? ordering_.now() * kWarpSize + warp : 0;
  }

  void checkRead(const Read& read);
  template <class KnownUse>
  __attribute__((always_inline)) inline void checkAs(const Span& span, KnownUse use);
  template <Use use>
  __attribute__((always_inline)) inline uintptr_t recordWholeLines(const Span& span,
                                                                   SharedLines lines);
  template <class KnownUse>
  __attribute__((noinline)) void checkShared(const Span& span, uintptr_t start, KnownUse use,
                                             const SharedShadow& shadow);
  template <class KnownUse>
  __attribute__((noinline)) void checkGlobal(const Span& span, KnownUse use);
  __attribute__((always_inline)) inline bool extendRecord(const Span& span,
                                                          const SharedShadow& shadow);
  void prefetchAfter(const Span& read);
  void renew(SharedLine& line, const SharedShadow& shadow);
  void settleInWarp(SharedLine& line, const Span& span, Bytes bytes) const;
  void conclude(const Span& span, uintptr_t address, const Record& record, Bytes unwritten);
  void reportIfWhollyUnwritten(const Span& span);
  const Extent& extentAt(uintptr_t address);
  void judgeSuspects(const Record& later, uintptr_t lineStart);
  void reportAt(Violation::Kind kind, const Span& span, uintptr_t address);
  void locate(Violation& violation);

  Common& common_;
  const Ordering& ordering_;
  ShadowSpace space_;
  RaceFinder finder_;
  ReadLog log_;
  std::array<Extent, 16> extents_{};  // the last few that were used
  unsigned oldestExtent_ = 0;
  std::array<uintptr_t, 64> lastReads_{};  // the latest address in global memory, by site
  std::set<Violations::Key> reported_;
  std::set<uint32_t> seeds_;
};

}  // namespace offload::check
