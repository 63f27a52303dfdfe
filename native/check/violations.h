// The mistakes that a launch's threads have made, as the hooks note them.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>

#include "check/finding.h"
#include "check/global-memory.h"
#include "check/launch-check.h"
#include "check/shadow-space.h"
#include "check/shadow.h"

namespace offload::check {

// One thread's access, or its arrival at a barrier.
struct Deed {
  uint32_t site = 0;
  uint32_t block = 0;
  unsigned thread = 0;
  Use use = Use::Read;
};

enum class Space : uint8_t { Global, Shared, DynamicShared, Local };

struct Violation {
  // The report has them in this order, since the earlier kinds tend to cause the later.
  enum class Kind : uint8_t { Freed, Overrun, Misaligned, DivergentBarrier, Race, Unwritten };

  Kind kind;
  Deed deed;
  std::optional<Deed> earlier{};
  uintptr_t address = 0;
  Space space = Space::Global;
  std::optional<GlobalArray> array{};
  unsigned alignment = 0;  // for Misaligned
};

// Any thread may add to it.
class Violations {
 public:
  // Of those with the same key, only the first is kept.
  using Key = std::tuple<Violation::Kind, uint32_t, uint32_t>;

  explicit Violations(Budget& budget) : budget_(budget) {}

  void add(const Key& key, const Violation& violation);
  // What this site reads goes on to be the expected value of a compare-and-swap.
  void addSeed(uint32_t site);
  Report report(const Subject& subject) const;

 private:
  bool isSeeding(const Violation& race) const;

  Budget& budget_;
  std::mutex mutex_;
  std::map<Key, Violation> found_;
  std::set<uint32_t> seeds_;
};

}  // namespace offload::check
