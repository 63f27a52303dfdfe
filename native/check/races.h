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
  __attribute__((always_inline)) Unordered add(Line& line, const Record& access,
                                               const std::byte* values) {
    // Most accesses are the first to their bytes, or update what their threads have just read.
    for (const Record& record : line) {
      const Bytes common = record.bytes & access.bytes;
      if (common == 0 || access.isUpdateOf(record, common)) continue;
      return addAmongOthers(line, access.copy(), values);
    }
    if (hasValue(access.use)) storeValues(line, access.bytes, values);
    append(line, access);
    return {};
  }

  std::vector<Suspect> suspects;

 private:
  // A record of the same Use as the new access, and how the two are ordered.
  struct Rival {
    Record* record;
    Unordered unordered;
  };

  Unordered addAmongOthers(Line& line, const Record& access, const std::byte* values);

  __attribute__((always_inline)) void append(Line& line, const Record& access) {
    if (line.count != 0 && merge(line.end()[-1], access)) return;
    if (line.count == line.capacity) grow(line);
    line.records[line.count++] = access.copy();
  }

  __attribute__((always_inline)) static bool merge(Record& record, const Record& access) {
    if (record.site != access.site || record.use != access.use || record.time != access.time ||
        record.partner != access.partner || record.block != access.block) {
      return false;
    }
    if (((record.thread ^ access.thread) | (record.shift ^ access.shift)) != 0) {
      return access.isOfOneThread() && mergeNeighbour(record, access.bytes, access.thread);
    }
    record.bytes |= access.bytes;
    return true;
  }
  static bool mergeNeighbour(Record& record, Bytes bytes, int thread);

  void grow(Line& line);
  static Bytes changedBy(const Line& line, Bytes bytes, const std::byte* values);
  void storeValues(Line& line, Bytes bytes, const std::byte* values);
  Unordered keepFurthest();
  void markReplaced(Line& line, Bytes changed);

  const Ordering& ordering_;
  ShadowSpace& space_;
  std::vector<Rival> rivals_;
};

}  // namespace offload::check
