// Adds an access to a line of the shadow, and finds the earlier ones that it races with.
//
// For each byte and each Use, a line keeps only the latest access and the one that is furthest from
// it: in another block if there is one, else in another warp, else in another lane. Whoever comes
// next is then unordered with one of the two, if it is with any.
#pragma once

#include <cstddef>
#include <vector>

#include "check/ordering.h"
#include "check/shadow-space.h"
#include "check/shadow.h"

namespace offload::check {

class RaceFinder {
 public:
  // Two accesses that no barrier orders. A fence may yet do so.
  struct Suspect {
    Record earlier;
    Bytes bytes;
  };

  RaceFinder(const Ordering& ordering, ShadowSpace& space) : ordering_(ordering), space_(space) {}

  // Adds to `suspects`. For a write, `values` has the first of its bytes, which lie side by side,
  // or is null if they are not known. For a plain read, this returns the bytes that nothing has
  // written since the line was new, and that another thread has read.
  Unordered add(Line& line, const Record& access, const std::byte* values);

  // Adds an access whose bytes are in none of the line's records.
  void append(Line& line, const Record& access) {
    if (line.count != 0 && merge(line.end()[-1], access)) return;
    if (line.count == line.capacity) grow(line);
    line.records[line.count++] = access;
  }

  std::vector<Suspect> suspects;

 private:
  // A record of the same Use as the new access, and how the two are ordered.
  struct Rival {
    Record* record;
    Unordered unordered;
  };

  static bool merge(Record& record, const Record& access) {
    if (record.site != access.site || record.time != access.time || record.block != access.block ||
        record.use != access.use || record.partner != access.partner) {
      return false;
    }
    if (record.thread != access.thread || record.shift != access.shift) {
      return mergeNeighbour(record, access);
    }
    record.bytes |= access.bytes;
    return true;
  }
  static bool mergeNeighbour(Record& record, const Record& access);

  void grow(Line& line);
  Bytes storeValues(Line& line, const Record& access, const std::byte* values);
  Unordered keepFurthest();
  void markReplaced(Line& line, Bytes changed);

  const Ordering& ordering_;
  ShadowSpace& space_;
  std::vector<Rival> rivals_;
};

}  // namespace offload::check
