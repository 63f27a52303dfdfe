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

}  // namespace

// This loop takes much of the checker's time, so it keeps all that it needs in locals.
const Read* ReadLog::take(const Read* first, const Read* end, const SharedShadow& shadow,
                          const Ordering& ordering) {
  const SharedLines lines = shadow.lines();
  const uint64_t barrierTime = ordering.barrierTime();
  Read* next = end_;
  end = first + std::min(end - first, reads_->data() + reads_->size() - next);
  const Read* read = first;
  // Threads that run one at a time make many reads of one size. Nothing can be wrong with those of
  // lines that are all written, and are in the log.
  if (read != end && read->form() == read->bytes()) {
    const unsigned bytes = read->bytes();
    for (; read != end && read->form() == bytes; *next++ = *read++) {
      const uintptr_t address = read->address;
      if ((address & (bytes - 1)) != 0 || !lines.has(address)) break;
      if (lines.at(address).loggedWholeSince != barrierTime) break;
    }
  }
  for (; read != end && lines.has(read->address) && isAligned(*read); read++) {
    SharedLine& line = lines.at(read->address);
    const unsigned total = totalBytesOf(*read);
    if (read->isAdjacent() && !fitsLog(*read)) break;
    if ((kFirstBytes[total] & ~(line.written >> read->address % kLineBytes)) != 0) break;
    if (__builtin_expect(line.loggedSince != barrierTime, 0)) {
      if (line.since < ordering.blockTime() || line.since == barrierTime) break;
      line.loggedSince = barrierTime;
      if (line.written == ~Bytes{0}) line.loggedWholeSince = barrierTime;
      // The caller comes straight back, and so to the loop above.
      if (read->form() == read->bytes()) end = read + 1;
    }
    *next++ = *read;
  }
  end_ = next;
  return read;
}

}  // namespace offload::check
