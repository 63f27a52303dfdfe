#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace offload::check {

// A bit for each byte of a range of addresses, which says whether anything has written it. Any
// thread may use it. The addresses that its methods take must lie in the range.
class WrittenBits {
 public:
  WrittenBits(uintptr_t start, uintptr_t end, bool areWritten);

  // These are as Extent has them.
  std::atomic<uint64_t>* words() { return words_.data(); }
  uintptr_t origin() const { return origin_; }

  void set(uintptr_t start, uintptr_t end);
  bool areAllSet(uintptr_t start, uintptr_t end) const;
  void copy(uintptr_t start, uintptr_t end, const WrittenBits& source, uintptr_t sourceStart);

 private:
  // The bits from `address` on. Those past the last word are clear.
  uint64_t bitsAt(uintptr_t address) const;

  uintptr_t origin_;
  std::vector<std::atomic<uint64_t>> words_;
};

}  // namespace offload::check
