#include "check/violations.h"

#include <algorithm>
#include <string>
#include <utility>

#include "check/wording.h"

namespace offload::check {
namespace {

constexpr size_t kMostFindings = 20;

}  // namespace

void Violations::add(const Key& key, const Violation& violation) {
  const std::lock_guard lock(mutex_);
  if (found_.try_emplace(key, violation).second) budget_.spend(2 * sizeof(Violation));
}

void Violations::addSeed(uint32_t site) {
  const std::lock_guard lock(mutex_);
  seeds_.insert(site);
}

// A stale value there only makes the swap fail, and the loop try again.
bool Violations::isSeeding(const Violation& race) const {
  const auto seeds = [&](const Deed& read, const Deed& other) {
    return read.use == Use::Read && other.use == Use::Atomic && seeds_.count(read.site) != 0;
  };
  return seeds(race.deed, *race.earlier) || seeds(*race.earlier, race.deed);
}

Report Violations::report(const Subject& subject) const {
  using Kind = Violation::Kind;
  Report report;
  std::set<std::tuple<Kind, std::string, std::string>> seen;
  // A read that comes too early is one mistake, and the race says more about it.
  std::set<uint32_t> racing;
  // The compiler makes several sites of one line. Where it gave no line, the site has to do.
  const auto lineOf = [&](const Deed& deed) {
    const std::string place = subject.placeOf(deed.site);
    return place.empty() ? std::to_string(deed.site) : place;
  };
  for (const auto& [key, violation] : found_) {
    const auto& [kind, deed, earlier] = std::tie(violation.kind, violation.deed, violation.earlier);
    if (kind == Kind::Race && isSeeding(violation)) continue;
    if (kind == Kind::Race) racing.insert({deed.site, earlier->site});
    if (kind == Kind::Unwritten && racing.count(deed.site) != 0) continue;
    const std::string line = lineOf(deed);
    const std::string other = earlier ? lineOf(*earlier) : "";
    if (kind == Kind::DivergentBarrier && line == other) continue;
    if (!seen.emplace(kind, std::min(line, other), std::max(line, other)).second) continue;
    if (report.findings.size() < kMostFindings) {
      report.findings.push_back(describe(violation, subject));
    } else {
      report.omitted++;
    }
  }
  return report;
}

}  // namespace offload::check
