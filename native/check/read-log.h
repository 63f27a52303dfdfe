// Between two barriers, most lines of shared memory are only read, or only written. Reads alone
// cannot race, so they wait in this log, which the next barrier throws away. They enter the shadow
// only if something else happens to one of their lines first.
#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "../prelude/check-abi.h"
#include "check/ordering.h"
#include "check/shared-shadow.h"

namespace offload::check {

using offload_abi::check::Read;

inline bool isAligned(const Read& read) { return (read.address & (read.bytes() - 1)) == 0; }
inline unsigned totalBytesOf(const Read& read) {
  return read.isAdjacent() ? read.bytes() * (read.others() + 1) : read.bytes();
}
inline bool fitsLog(const Read& read) { return totalBytesOf(read) <= kLineBytes; }

class ReadLog {
 public:
  // Takes reads of the shadow's window from the start, and returns the first that it leaves.
  // It takes only those whose bytes the block has written, in lines unused since the last barrier.
  const Read* take(const Read* first, const Read* end, const SharedShadow& shadow,
                   const Ordering& ordering);
  void clear() { end_ = reads_->data(); }

  const Read* begin() const { return reads_->data(); }
  const Read* end() const { return end_; }

 private:
  // Enough for 1,024 threads that run one at a time, and each read a row and a column of a tile.
  using Reads = std::array<Read, size_t{1} << 16>;

  // make_unique would zero them, and so touch every page.
  const std::unique_ptr<Reads> reads_{new Reads};
  Read* end_ = reads_->data();
};

}  // namespace offload::check
