#include "cpu/pool.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>
#include <vector>

#include "platform/futex.h"
#include "platform/system.h"
#include "platform/thread.h"

namespace offload::cpu {
namespace {

// About what it costs to sleep and be woken. Launches often follow each other more closely.
constexpr std::chrono::microseconds kPatience{30};

// Whether `word` stops holding `value` before sleeping would have paid off.
bool changesSoon(const platform::Word& word, int32_t value) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (word.load() == value) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

class Pool {
 public:
  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  void offer(SharedWork& work, uint64_t helpersWanted) {
    {
      const std::lock_guard lock(mutex_);
      offered_.push_back(&work);
      startThreads(helpersWanted);
    }
    offers_++;
    const uint32_t asleep = sleepers_.load();
    if (asleep == 0) return;
    if (helpersWanted >= asleep) {
      platform::wakeAll(offers_);
    } else {
      for (uint64_t woken = 0; woken < helpersWanted; woken++) platform::wakeOne(offers_);
    }
  }

  // No thread joins the work after this.
  void withdraw(SharedWork& work) {
    const std::lock_guard lock(mutex_);
    offered_.erase(std::find(offered_.begin(), offered_.end(), &work));
  }

 private:
  void startThreads(uint64_t wanted) {
    try {
      for (; threads_ < wanted; threads_++)
        platform::startThread("offload-cpu", [this] { serve(); });
    } catch (const std::exception&) {
      return;  // the owner does what the missing threads would have done
    }
  }

  SharedWork* join() {
    const std::lock_guard lock(mutex_);
    SharedWork* neediest = nullptr;
    for (SharedWork* work : offered_) {
      if (work->itemsLeft() == 0) continue;
      if (neediest == nullptr || work->helpers_ < neediest->helpers_) neediest = work;
    }
    if (neediest != nullptr) neediest->helpers_++;
    return neediest;
  }

  [[noreturn]] void serve() {
    for (;;) {
      const int32_t seen = offers_.load();
      if (SharedWork* work = join()) {
        work->takePart(false);
        // The work may be gone once the count is zero; waking needs only its address.
        platform::Word& helpers = work->helpers_;
        if (--helpers == 0) platform::wakeOne(helpers);
      } else if (!changesSoon(offers_, seen)) {
        sleepers_++;
        platform::waitOn(offers_, seen);
        sleepers_--;
      }
    }
  }

  std::mutex mutex_;
  std::vector<SharedWork*> offered_;
  uint32_t threads_ = 0;
  platform::Word offers_{0};
  std::atomic<uint32_t> sleepers_{0};
};

void SharedWork::finish() {
  const uint64_t pieces = (itemsLeft() + grain_ - 1) / grain_;
  const uint64_t threads = std::min<uint64_t>(pieces, coreCount());
  if (threads <= 1) {
    perform(next_, itemsLeft(), true);
    return;
  }
  Pool::instance().offer(*this, threads - 1);
  takePart(true);
  Pool::instance().withdraw(*this);
  while (const int32_t busy = helpers_.load()) {
    if (!changesSoon(helpers_, busy)) platform::waitOn(helpers_, busy);
  }
}

// Pieces shrink as the end nears, so that threads finish together even if items differ in cost.
void SharedWork::takePart(bool byOwner) {
  const uint64_t shares = uint64_t{4} * coreCount();
  uint64_t first = next_.load(std::memory_order_relaxed);
  while (first < end_) {
    const uint64_t left = end_ - first;
    const uint64_t count = std::min(left, std::max(left / shares, grain_));
    if (next_.compare_exchange_weak(first, first + count, std::memory_order_relaxed)) {
      perform(first, count, byOwner);
      first = next_.load(std::memory_order_relaxed);
    }
  }
}

uint32_t coreCount() {
  static const uint32_t count = platform::usableCores();
  return count;
}

}  // namespace offload::cpu
