#include "runtime/graphs.h"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/device.h"

namespace offload::graphs {
namespace {

struct Entry {
  std::shared_ptr<Graph> graph;
  Device* device;
  threads::Id owner;
};

struct Table {
  std::mutex mutex;
  std::map<Id, Entry> byId;
  Id last = 0;
};

Table& table() {
  static auto* instance = new Table();
  return *instance;
}

Id idOf(const ReplayCommand& command) { return static_cast<Id>(command.graph); }

std::optional<Entry> entryOf(Id id) {
  const std::lock_guard lock(table().mutex);
  const auto found = table().byId.find(id);
  return found == table().byId.end() ? std::nullopt : std::optional(found->second);
}

template <class Predicate>
std::vector<Id> idsWhere(const Predicate& isWanted) {
  const std::lock_guard lock(table().mutex);
  std::vector<Id> ids;
  for (const auto& [id, entry] : table().byId) {
    if (isWanted(entry)) ids.push_back(id);
  }
  return ids;
}

// The entry goes last, so that a shutdown finds it and waits for the driver's calls.
void destroy(Id id) {
  if (const auto entry = entryOf(id)) entry->graph->dropExecutables();
  const std::lock_guard lock(table().mutex);
  table().byId.erase(id);
}

}  // namespace

Id add(Device& device, threads::Id owner, std::vector<std::byte> encoded) {
  auto graph = std::make_shared<Graph>(std::move(encoded));
  const std::lock_guard lock(table().mutex);
  table().byId.emplace(++table().last, Entry{std::move(graph), &device, owner});
  return table().last;
}

std::shared_ptr<Graph> find(const ReplayCommand& command) {
  const auto entry = entryOf(idOf(command));
  return entry ? entry->graph : nullptr;
}

void release(Id id, std::vector<Event> replays) {
  const auto entry = entryOf(id);
  if (entry) entry->device->deferredReleases().schedule(std::move(replays), [id] { destroy(id); });
}

void releaseAllOf(threads::Id owner, const std::vector<Ring*>& rings) {
  std::map<Id, std::vector<Event>> lastReplays;
  for (Ring* ring : rings) {
    ring->forEachPending([&](const Command& command, Position end) {
      if (command.opcode() != Opcode::Replay) return;
      std::vector<Event>& events = lastReplays[idOf(command.as<ReplayCommand>())];
      if (!events.empty() && events.back().ring == ring) events.pop_back();
      events.push_back({ring, end});
    });
  }
  for (const Id id : idsWhere([&](const Entry& entry) { return entry.owner == owner; })) {
    release(id, lastReplays[id]);
  }
}

void destroyAllOf(const Device& device) {
  for (const Id id : idsWhere([&](const Entry& entry) { return entry.device == &device; })) {
    destroy(id);
  }
}

}  // namespace offload::graphs
