#include "runtime/heap.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "error.h"
#include "platform/reservation.h"
#include "platform/system.h"

namespace offload::heap {
namespace {

constexpr size_t kWordBytes = sizeof(int32_t);
constexpr size_t kLineWords = 16;
constexpr size_t kMostBytes = size_t{1} << 32;  // the longest ArrayBuffer of Node 20
// Under a limit on address space, the heap takes one part in this many, and leaves the rest for
// data.
constexpr uint64_t kLimitShare = 16;
constexpr size_t kGrowthBytes = size_t{1} << 20;
// Calls are faster until the heap first grows: see lib/shared/heap.ts. Unused pages cost nothing.
constexpr size_t kFirstBytes = size_t{20} << 20;

static_assert(sizeof(Header) <= kLineWords * kWordBytes);

class Heap {
 public:
  Heap() { growTo(std::min(kFirstBytes, space_.size())); }

  platform::Word& word(Index index) const {
    return reinterpret_cast<platform::Word*>(space_.base())[index];
  }

  Index allocate(int32_t words) {
    const std::lock_guard lock(mutex_);
    return take(words);
  }

  Index named(const std::string& name, int32_t words) {
    const std::lock_guard lock(mutex_);
    Index& index = names_[name];
    if (index == 0) index = take(words);
    return index;
  }

 private:
  platform::Word& length() const { return reinterpret_cast<Header*>(space_.base())->length; }

  Index take(int32_t words) {
    const size_t end = used_ + (words + kLineWords - 1) / kLineWords * kLineWords;
    if (end > static_cast<size_t>(length())) growTo(end * kWordBytes);
    const auto index = static_cast<Index>(used_);
    used_ = end;
    return index;
  }

  void growTo(size_t needed) {
    const size_t roomy = (needed + needed / 2) / kGrowthBytes * kGrowthBytes + kGrowthBytes;
    const size_t bytes = std::min(roomy, space_.size());
    if (bytes < needed || !space_.commit(bytes)) {
      throw Error(Status::OutOfMemory,
                  "The tables of gpu-offload are full. Release some mappings, arrays or queues.");
    }
    length() = static_cast<int32_t>(bytes / kWordBytes);
  }

  platform::Reservation space_{std::min<uint64_t>(
      kMostBytes, platform::addressSpaceLimit() / kLimitShare / kGrowthBytes * kGrowthBytes)};
  std::mutex mutex_;
  size_t used_ = kLineWords;  // the first line is the header's
  std::map<std::string, Index> names_;
};

// The heap is never destroyed, since queue threads may run while the process exits.
Heap& instance() {
  static auto* heap = new Heap();
  return *heap;
}

}  // namespace

Index allocate(int32_t words) { return instance().allocate(words); }
Index named(const std::string& name, int32_t words) { return instance().named(name, words); }
platform::Word& word(Index index) { return instance().word(index); }
size_t byteLength() { return static_cast<size_t>(header().length) * kWordBytes; }

}  // namespace offload::heap
