#include "check/tickets.h"

#include <iterator>
#include <limits>
#include <map>

#include "check/verdict.h"

namespace offload::check {

Ticket::~Ticket() {
  for (const Finding& finding : report_.findings) printUnclaimed(terms_.kernel, finding);
}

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

constexpr int32_t kNoOwner = 0;

struct OpenTicket {
  std::shared_ptr<Ticket> ticket;
  int32_t owner = kNoOwner;
  bool isClaimed = false;
};

struct OpenTickets {
  std::mutex mutex;
  std::map<Id, OpenTicket> byId;
  Id last = 0;
};

OpenTickets& openTickets() {
  static auto* instance = new OpenTickets();
  return *instance;
}

}  // namespace

Id open(Terms terms, int32_t owner) {
  OpenTickets& all = openTickets();
  const std::lock_guard lock(all.mutex);
  all.last = all.last % std::numeric_limits<Id>::max() + 1;
  all.byId[all.last] = {std::make_shared<Ticket>(std::move(terms)), owner};
  return all.last;
}

std::shared_ptr<Ticket> claim(Id id) {
  OpenTickets& all = openTickets();
  const std::lock_guard lock(all.mutex);
  const auto found = all.byId.find(id);
  if (found == all.byId.end()) return nullptr;
  std::shared_ptr<Ticket> ticket = found->second.ticket;
  found->second.isClaimed = true;
  if (found->second.owner == kNoOwner) all.byId.erase(found);
  return ticket;
}

Report close(Id id) {
  OpenTickets& all = openTickets();
  const std::lock_guard lock(all.mutex);
  const auto entry = all.byId.extract(id);
  return entry ? entry.mapped().ticket->collect() : Report();
}

void abandon(int32_t owner) {
  // These may print as they go, which is after the lock is let go.
  std::vector<std::shared_ptr<Ticket>> dropped;
  OpenTickets& all = openTickets();
  const std::lock_guard lock(all.mutex);
  for (auto each = all.byId.begin(); each != all.byId.end();) {
    OpenTicket& entry = each->second;
    if (entry.owner == owner) entry.owner = kNoOwner;
    const bool isOver = entry.owner == kNoOwner && entry.isClaimed;
    if (isOver) dropped.push_back(std::move(entry.ticket));
    each = isOver ? all.byId.erase(each) : std::next(each);
  }
}

}  // namespace tickets
}  // namespace offload::check
