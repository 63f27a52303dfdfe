#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "staging/engine.h"

namespace offload::staging {

// The host bytes that some copies span. It may claim more bytes than they touch, never fewer.
class HostRanges {
 public:
  void add(const Copy& copy) {
    const Range range = rangeOf(copy);
    if (ranges_.size() < kMaxRanges) return ranges_.push_back(range);
    Range& last = ranges_.back();
    last = {std::min(last.begin, range.begin), std::max(last.end, range.end)};
  }

  bool overlaps(const Copy& copy) const {
    const Range range = rangeOf(copy);
    return std::any_of(ranges_.begin(), ranges_.end(), [&](const Range& other) {
      return other.begin < range.end && range.begin < other.end;
    });
  }

  void clear() { ranges_.clear(); }

 private:
  static constexpr size_t kMaxRanges = 64;

  struct Range {
    uintptr_t begin;
    uintptr_t end;
  };

  static Range rangeOf(const Copy& copy) {
    const auto begin = reinterpret_cast<uintptr_t>(copy.host);
    return {begin, begin + (copy.rows - 1) * copy.hostPitch + copy.bytes};
  }

  std::vector<Range> ranges_;
};

}  // namespace offload::staging
