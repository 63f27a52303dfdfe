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
  bool isSet = false;
};

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<uint32_t, Event> byId;
  kfd_hsa_memory_exception_data fault{};
};
State& state = *new State();

bool take(kfd_event_data& wanted) {
  const auto found = state.byId.find(wanted.event_id);
  if (found == state.byId.end() || !found->second.isSet) return false;
  Event& event = found->second;
  event.isSet = !event.resetsItself;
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
    found->second.isSet = isSet;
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
  for (auto& [id, event] : state.byId) event.isSet |= event.type == KFD_IOC_EVENT_MEMORY;
  state.changed.notify_all();
}

}  // namespace stand_in::kfd::events
