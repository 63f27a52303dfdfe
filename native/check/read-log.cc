#include "check/read-log.h"

#include <algorithm>

namespace offload::check {
namespace {

// A table is quicker than a shift by a variable, on x86-64 without BMI2.
constexpr auto kFirstBytes = [] {
  std::array<Bytes, kLineBytes + 1> table{};
  for (unsigned count = 1; count <= kLineBytes; count++) table[count] = table[count - 1] << 1 | 1;
  return table;
}();

__attribute__((always_inline)) inline bool admit(const Read& read, SharedLine& line,
                                                 const Ordering& ordering) {
  const uint64_t barrierTime = ordering.barrierTime();
  if (!fitsLog(read)) return false;
  if ((kFirstBytes[totalBytesOf(read)] & ~(line.written >> read.address % kLineBytes)) != 0)
    return false;
  if (line.loggedSince == barrierTime) return true;
  if (line.since < ordering.blockTime() || line.since == barrierTime) return false;
  line.loggedSince = barrierTime;
  if (line.written == ~Bytes{0}) line.loggedWholeSince = barrierTime;
  return true;
}

}  // namespace

// This loop takes much of the checker's time, so it keeps all that it needs in locals.
const Read* ReadLog::take(const Read* first, const Read* end, const SharedShadow& shadow,
                          const Ordering& ordering) {
  const SharedLines lines = shadow.lines();
  const uint64_t barrierTime = ordering.barrierTime();
  Read* next = end_;
  end = first + std::min(end - first, reads_->data() + reads_->size() - next);
  const Read* read = first;
  for (; read != end && lines.has(read->address) && isAligned(*read); read++) {
    SharedLine& line = lines.at(read->address);
    // Nothing can be wrong with one address in a line that is all written, and is in the log.
    const bool isUsual = line.loggedWholeSince == barrierTime && !read->isAdjacent();
    if (__builtin_expect(!isUsual, 0) && !admit(*read, line, ordering)) break;
    *next++ = *read;
  }
  end_ = next;
  return read;
}

}  // namespace offload::check
