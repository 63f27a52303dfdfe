#include "check/read-log.h"

#include <algorithm>

namespace offload::check {
namespace {

// For each form of read, the address bits that must be clear for it to be aligned and in one line.
// A read that is longer than a line has them all.
constexpr auto kStrayBits = [] {
  std::array<int8_t, 1 << 16> table{};
  for (unsigned others = 0; others < 2 * Read::kAdjacent; others++) {
    for (unsigned bytes = 1; bytes <= kLineBytes; bytes *= 2) {
      const unsigned total =
          others < Read::kAdjacent ? bytes : bytes * (others - Read::kAdjacent + 1);
      unsigned extent = bytes;
      while (extent < total) extent *= 2;
      table[others << 8 | bytes] = static_cast<int8_t>(extent <= kLineBytes ? extent - 1 : -1);
    }
  }
  return table;
}();

// Returns whether the read may wait in the log, and notes on its line that it does.
__attribute__((noinline)) bool admit(const Read& read, const SharedShadow& shadow,
                                     const Ordering& ordering) {
  const SharedLines lines = shadow.lines();
  if (!lines.has(read.address) || !isAligned(read) || !fitsLog(read)) return false;
  SharedLine& line = lines.at(read.address);
  if ((bytesAt(0, totalBytesOf(read)) & ~(line.written >> read.address % kLineBytes)) != 0)
    return false;
  const uint64_t barrierTime = ordering.barrierTime();
  if (line.loggedSince == barrierTime) return true;
  if (line.since < ordering.blockTime() || line.since == barrierTime) return false;
  line.loggedSince = barrierTime;
  if (line.written == ~Bytes{0}) line.loggedWholeSince = barrierTime;
  return true;
}

}  // namespace

// This loop takes much of the checker's time. Nothing can be wrong with an aligned read of a line
// that is all written, and is in the log. Inlined, it would be short of registers.
__attribute__((noinline)) const Read* ReadLog::take(const Read* first, const Read* end,
                                                    const SharedShadow& shadow,
                                                    const Ordering& ordering) {
  const SharedLines lines = shadow.lines();
  const uint64_t barrierTime = ordering.barrierTime();
  Read* next = end_;
  end = first + std::min(end - first, reads_->data() + reads_->size() - next);
  const Read* read = first;
  for (; read != end; *next++ = *read++) {
    const uintptr_t address = read->address;
    const bool isUsual = lines.has(address) && lines.at(address).loggedWholeSince == barrierTime &&
                         (address & static_cast<uintptr_t>(kStrayBits[read->form()])) == 0;
    if (__builtin_expect(!isUsual, 0) && !admit(*read, shadow, ordering)) break;
  }
  end_ = next;
  return read;
}

}  // namespace offload::check
