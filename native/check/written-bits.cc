#include "check/written-bits.h"

#include <algorithm>

namespace offload::check {
namespace {

constexpr uintptr_t kBytesPerBitWord = 64;

// Calls body(first, mask) for each word that the range touches. `first` is the range's first
// address in that word, and `mask` has the bits of its addresses there.
template <class Body>
void forEachBitWord(uintptr_t start, uintptr_t end, const Body& body) {
  while (start < end) {
    const uintptr_t shift = start % kBytesPerBitWord;
    const uintptr_t count = std::min(kBytesPerBitWord - shift, end - start);
    body(start, ~uint64_t{0} >> (kBytesPerBitWord - count) << shift);
    start += count;
  }
}

}  // namespace

WrittenBits::WrittenBits(uintptr_t start, uintptr_t end, bool areWritten)
    : origin_(start - start % kBytesPerBitWord),
      words_((end - origin_ + kBytesPerBitWord - 1) / kBytesPerBitWord) {
  if (areWritten) set(start, end);
}

void WrittenBits::set(uintptr_t start, uintptr_t end) {
  forEachBitWord(start, end, [&](uintptr_t first, uint64_t mask) {
    words_[(first - origin_) / kBytesPerBitWord].fetch_or(mask, std::memory_order_relaxed);
  });
}

bool WrittenBits::areAllSet(uintptr_t start, uintptr_t end) const {
  uint64_t missing = 0;
  forEachBitWord(start, end, [&](uintptr_t first, uint64_t mask) {
    missing |= mask & ~bitsAt(first - first % kBytesPerBitWord);
  });
  return missing == 0;
}

void WrittenBits::copy(uintptr_t start, uintptr_t end, const WrittenBits& source,
                       uintptr_t sourceStart) {
  forEachBitWord(start, end, [&](uintptr_t first, uint64_t mask) {
    const uint64_t bits = source.bitsAt(sourceStart + (first - start)) << first % kBytesPerBitWord;
    // A kernel on another queue may be setting the word's other bits.
    std::atomic<uint64_t>& word = words_[(first - origin_) / kBytesPerBitWord];
    word.fetch_and(bits | ~mask, std::memory_order_relaxed);
    word.fetch_or(bits & mask, std::memory_order_relaxed);
  });
}

uint64_t WrittenBits::bitsAt(uintptr_t address) const {
  const size_t index = (address - origin_) / kBytesPerBitWord;
  const uintptr_t shift = address % kBytesPerBitWord;
  const uint64_t low = words_[index].load(std::memory_order_relaxed) >> shift;
  if (shift == 0 || index + 1 == words_.size()) return low;
  return low | words_[index + 1].load(std::memory_order_relaxed) << (kBytesPerBitWord - shift);
}

}  // namespace offload::check
