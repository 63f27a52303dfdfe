#include "runtime/failures.h"

#include <array>
#include <mutex>
#include <string>

namespace offload::failures {
namespace {

constexpr int kStatusBits = 5;
constexpr int32_t kSerialMask = (1 << 25) - 1;

struct Log {
  struct Entry {
    Id id = 0;
    std::string message;
  };
  Entry& entryOf(Id id) { return entries[(id >> kStatusBits) % entries.size()]; }

  std::mutex mutex;
  std::array<Entry, 16384> entries;  // more than a queue's ring can hold launches
  int32_t serial = 0;
};

Log& log() {
  static auto* instance = new Log();
  return *instance;
}

}  // namespace

Id add(const Error& error) {
  const std::lock_guard lock(log().mutex);
  log().serial = (log().serial + 1) & kSerialMask;
  const Id id = log().serial << kStatusBits | static_cast<int32_t>(error.status());
  log().entryOf(id) = {id, error.what()};
  return id;
}

Error find(Id id) {
  const std::lock_guard lock(log().mutex);
  const Log::Entry& entry = log().entryOf(id);
  return {statusOf(id), entry.id == id ? entry.message : "An earlier command on this data failed."};
}

Status statusOf(Id id) { return static_cast<Status>(id & ((1 << kStatusBits) - 1)); }

}  // namespace offload::failures
