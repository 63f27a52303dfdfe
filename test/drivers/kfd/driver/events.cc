#include "driver/events.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "driver/machine.h"

namespace stand_in::kfd::events {
namespace {

struct Event {
  uint32_t type;
  bool resetsItself;
  uint64_t setAt = 0;  // by State::clock, or zero while it is not set
};

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<uint32_t, Event> byId;
  uint64_t clock = 0;
  kfd_hsa_memory_exception_data fault{};
};
State& state = *new State();

// Several threads may wait for one event, so an event resets itself for each of them apart.
bool take(kfd_event_data& wanted) {
  thread_local std::map<uint32_t, uint64_t> seenAt;
  const auto found = state.byId.find(wanted.event_id);
  if (found == state.byId.end() || found->second.setAt <= seenAt[wanted.event_id]) return false;
  const Event& event = found->second;
  if (event.resetsItself) seenAt[wanted.event_id] = event.setAt;
  if (event.type == KFD_IOC_EVENT_MEMORY) wanted.memory_exception_data = state.fault;
  return true;
}

}  // namespace

void create(kfd_ioctl_create_event_args& request) {
  const std::lock_guard lock(state.mutex);
  const uint32_t id = state.byId.empty() ? 1 : state.byId.rbegin()->first + 1;
  state.byId[id] = {request.event_type, request.auto_reset != 0};
  request.event_id = request.event_trigger_data = id;
  request.event_slot_index = id % KFD_SIGNAL_EVENT_LIMIT;
  request.event_page_offset = 1;  // ROCr brings its own page, and only looks for a zero here
}

void destroy(uint32_t id) {
  const std::lock_guard lock(state.mutex);
  state.byId.erase(id);
}

void set(uint32_t id, bool isSet) {
  const std::lock_guard lock(state.mutex);
  if (const auto found = state.byId.find(id); found != state.byId.end())
    found->second.setAt = isSet ? ++state.clock : 0;
  state.changed.notify_all();
}

void wait(kfd_ioctl_wait_events_args& request) {
  auto* wanted = reinterpret_cast<kfd_event_data*>(request.events_ptr);
  std::unique_lock lock(state.mutex);
  const bool any = state.changed.wait_for(lock, std::chrono::milliseconds(request.timeout), [&] {
    bool taken = false;
    for (uint32_t at = 0; at < request.num_events; at++) taken |= take(wanted[at]);
    return taken;
  });
  request.wait_result = any ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
}

void raiseMemoryFault(uint32_t gpu, uint64_t address) {
  const std::lock_guard lock(state.mutex);
  state.fault.gpu_id = kFirstGpuId + gpu;
  state.fault.va = address;
  state.fault.failure.NotPresent = 1;
  for (auto& [id, event] : state.byId) {
    if (event.type == KFD_IOC_EVENT_MEMORY) event.setAt = ++state.clock;
  }
  state.changed.notify_all();
}

}  // namespace stand_in::kfd::events
