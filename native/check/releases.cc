#include "check/releases.h"

#include "../prelude/abi.h"

namespace offload::check {
namespace {

// About what an entry of a std::map takes.
constexpr uint64_t kEntryBytes = 80;
// A longer search gives up, and takes the access to be ordered, so its cost is bounded.
constexpr size_t kLongestSearch = 4096;

}  // namespace

void Releases::release(Location location, uint32_t block, const std::vector<Fact>& facts,
                       const Knowledge* acquired) {
  const std::lock_guard lock(mutex_);
  const auto [entry, isNew] = histories_.try_emplace(location);
  if (isNew) budget_.spend(kEntryBytes);
  History& history = entry->second;
  const uint64_t last = history.version;
  for (const auto& [group, time] : facts) {
    if (timeIn(&history, last, block, group) >= time) continue;
    budget_.spend(kEntryBytes);
    history.version = last + 1;
    times_[{&history, block, group, history.version}] = time;
  }
  history.inherited = joinLocked(history.inherited, acquired);
  isEmpty_.store(false, std::memory_order_release);
}

const Releases::Knowledge* Releases::acquire(Location location, const Knowledge* before) {
  const std::lock_guard lock(mutex_);
  const auto entry = histories_.find(location);
  if (entry == histories_.end()) return before;
  const History& history = entry->second;
  // A thread that spins acquires the same thing again and again.
  const Knowledge* latest = before;
  for (unsigned depth = 0; depth < 2 && latest != nullptr; depth++, latest = latest->older) {
    if (latest->history == &history && latest->version == history.version) return before;
  }
  return add({&history, history.version, history.inherited, before, 0});
}

const Releases::Knowledge* Releases::join(const Knowledge* older, const Knowledge* newer) {
  if (newer == nullptr || newer == older) return older;
  const std::lock_guard lock(mutex_);
  return joinLocked(older, newer);
}

const Releases::Knowledge* Releases::joinLocked(const Knowledge* older, const Knowledge* newer) {
  if (older == nullptr) return newer;
  if (newer == nullptr || newer == older || older->newer == newer) return older;
  return add({nullptr, 0, newer, older, 0});
}

const Releases::Knowledge* Releases::add(const Knowledge& knowledge) {
  budget_.spend(sizeof knowledge);
  return &knowledge_.emplace_back(knowledge);
}

// The time of the group's latest fact up to that version, or 0.
uint64_t Releases::timeIn(const History* history, uint64_t version, uint32_t block,
                          uint32_t group) const {
  auto entry = times_.upper_bound({history, block, group, version});
  if (entry == times_.begin()) return 0;
  const auto& [key, time] = *--entry;
  return key == std::tuple(history, block, group, std::get<3>(key)) ? time : 0;
}

// The search is breadth first, since the answer is nearly always in the last thing acquired.
bool Releases::covers(const Knowledge* knowledge, uint32_t block, unsigned thread, uint64_t time,
                      bool isStrong) {
  if (knowledge == nullptr) return false;
  const std::lock_guard lock(mutex_);
  searches_++;
  queue_.assign(1, knowledge);
  for (size_t next = 0; next < queue_.size(); next++) {
    if (next == kLongestSearch) return true;
    const Knowledge& each = *queue_[next];
    const auto has = [&](uint32_t group) {
      return each.history != nullptr && time < timeIn(each.history, each.version, block, group);
    };
    if ((each.coveredBlock == block && time < each.coveredTime) || has(Group::kBlock)) {
      knowledge->coveredBlock = block;
      knowledge->coveredTime = time + 1;
      return true;
    }
    if (has(Group::ofThread(thread)) || has(Group::ofWarp(thread / offload_abi::kWarpSize)) ||
        (isStrong && has(Group::strongOfThread(thread)))) {
      return true;
    }
    for (const Knowledge* parent : {each.newer, each.older}) {
      if (parent == nullptr || parent->lastSearch == searches_) continue;
      parent->lastSearch = searches_;
      queue_.push_back(parent);
    }
  }
  return false;
}

}  // namespace offload::check
