#include "cpu/ptx-trail.h"

#include <optional>

#include "platform/pages.h"

namespace offload::cpu {
namespace {

using offload_abi::ptx::Site;
using offload_abi::ptx::Trail;

constexpr uintptr_t kWidestAccess = 32;
// x86-64 does not report an address from here up. arm64 reports it without its top byte.
constexpr uintptr_t kEndOfAddresses = uintptr_t{1} << 47;

uintptr_t addressOfLane(const Trail& trail, const Site& site, unsigned lane) {
  if (site.stride == Site::kScattered) return trail.addresses[lane];
  return trail.addresses[0] + static_cast<uintptr_t>(int64_t{site.stride} * lane);
}

template <class Test>
std::optional<Culprit> firstLaneWhere(const Trail& trail, const Site& site, const Test& test) {
  for (unsigned lane = 0; lane < offload_abi::kWarpSize; lane++) {
    const uintptr_t address = addressOfLane(trail, site, lane);
    if ((trail.lanes >> lane & 1) != 0 && test(address)) return Culprit{lane, address};
  }
  return std::nullopt;
}

}  // namespace

unsigned firstActiveLane(const Trail& trail) {
  const unsigned lanes = trail.lanes;
  return lanes == 0 ? 0 : __builtin_ctz(lanes);
}

// For a vector, the processor may report any address in the page that it could not use. Every lane
// that used that page is at fault.
Culprit findCulprit(const Trail& trail, const Site& site, uintptr_t reported) {
  const Culprit first{firstActiveLane(trail), reported};
  if (site.stride == Site::kFirstLane) return first;
  const uintptr_t pageBytes = platform::pageBytes();
  const uintptr_t page = reported / pageBytes * pageBytes;

  const auto isInPage = [&](uintptr_t address) { return address - page < pageBytes; };
  if (const auto found = firstLaneWhere(trail, site, isInPage)) return *found;

  // A misaligned access may begin in the page before. The lane that comes nearest runs over.
  for (uintptr_t gap = 1; gap < kWidestAccess && page != 0; gap++) {
    const auto isAtGap = [&](uintptr_t address) { return address == page - gap; };
    if (const auto found = firstLaneWhere(trail, site, isAtGap)) return {found->lane, reported};
  }

  const auto isPastTheEnd = [](uintptr_t address) { return address >= kEndOfAddresses; };
  return firstLaneWhere(trail, site, isPastTheEnd).value_or(first);
}

}  // namespace offload::cpu
