#include "check/tickets.h"

#include <limits>
#include <unordered_map>
#include <utility>

namespace offload::check {

void Ticket::deliver(Report report) {
  const std::lock_guard lock(mutex_);
  report_ = std::move(report);
}

Report Ticket::collect() {
  const std::lock_guard lock(mutex_);
  return std::exchange(report_, {});
}

namespace tickets {
namespace {

struct OpenTickets {
  std::mutex mutex;
  std::unordered_map<Id, std::shared_ptr<Ticket>> byId;
  Id last = 0;
};

OpenTickets& openTickets() {
  static auto* instance = new OpenTickets();
  return *instance;
}

}  // namespace

Id open(Terms terms) {
  OpenTickets& all = openTickets();
  const std::lock_guard lock(all.mutex);
  all.last = all.last % std::numeric_limits<Id>::max() + 1;
  all.byId[all.last] = std::make_shared<Ticket>(std::move(terms));
  return all.last;
}

std::shared_ptr<Ticket> find(Id id) {
  OpenTickets& all = openTickets();
  const std::lock_guard lock(all.mutex);
  const auto found = all.byId.find(id);
  return found == all.byId.end() ? nullptr : found->second;
}

Report close(Id id) {
  OpenTickets& all = openTickets();
  const std::lock_guard lock(all.mutex);
  const auto entry = all.byId.extract(id);
  return entry ? entry.mapped()->collect() : Report();
}

}  // namespace tickets
}  // namespace offload::check
