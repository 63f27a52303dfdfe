#include "check/shadow-space.h"

#include <algorithm>

namespace offload::check {
namespace {

// Chunks double in size, so a small launch takes little and a large one gets huge pages.
constexpr size_t kFirstChunkBytes = size_t{256} << 10;
constexpr size_t kLargestChunkBytes = size_t{16} << 20;
constexpr size_t kHugeChunkBytes = size_t{4} << 20;
// A chunk is paid for at once, so it must be small beside the limit.
constexpr uint64_t kLeastChunksInBudget = 64;

}  // namespace

void ShadowSpace::grow(size_t least) {
  const size_t doubled = chunks_.empty() ? kFirstChunkBytes : 2 * chunks_.back().size();
  const auto wanted =
      std::min<uint64_t>({doubled, kLargestChunkBytes, budget_.limit() / kLeastChunksInBudget});
  const size_t page = platform::pageBytes();
  const size_t bytes = (std::max<size_t>(wanted, least) + page - 1) / page * page;
  budget_.spend(bytes);
  platform::AddressRange& chunk = chunks_.emplace_back(bytes);
  if (!chunk.open(0, bytes, bytes >= kHugeChunkBytes)) throw std::bad_alloc();
  next_ = chunk.start();
  left_ = bytes;
}

}  // namespace offload::check
