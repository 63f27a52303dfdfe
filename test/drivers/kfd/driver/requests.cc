#include "driver/requests.h"

#include <sys/ioctl.h>

#include <cerrno>

#include "driver/events.h"
#include "driver/memory.h"
#include "driver/queue.h"

namespace stand_in::kfd {
namespace {

void describeApertures(kfd_ioctl_get_process_apertures_new_args& request) {
  constexpr uint64_t kShared = 1ULL << 48;
  constexpr uint64_t kScratch = 2ULL << 48;
  auto* list =
      reinterpret_cast<kfd_process_device_apertures*>(request.kfd_process_device_apertures_ptr);
  for (uint32_t gpu = 0; gpu < kGpus && gpu < request.num_of_nodes; gpu++) {
    list[gpu] = {kShared, kShared + UINT32_MAX, kScratch,          kScratch + UINT32_MAX,
                 1 << 24, (1ULL << 47) - 1,     kFirstGpuId + gpu, 0};
  }
  request.num_of_nodes = kGpus;
}

void readClocks(kfd_ioctl_get_clock_counters_args& request) {
  request.gpu_clock_counter = request.cpu_clock_counter = request.system_clock_counter = ticks();
  request.system_clock_freq = kTicksPerSecond;
}

template <class Request>
void setMapped(Request& request, bool isMapped) {
  memory::setMapped(request.handle, reinterpret_cast<uint32_t*>(request.device_ids_array_ptr),
                    request.n_devices, isMapped);
  request.n_success = request.n_devices;
}

}  // namespace

int answer(unsigned long request, void* data) {
#define REQUEST(name) _IOC_NR(AMDKFD_IOC_##name)
#define AS(type) (*static_cast<kfd_ioctl_##type##_args*>(data))
  switch (_IOC_NR(request)) {
    case REQUEST(GET_VERSION):
      AS(get_version) = {1, 11};
      return 0;
    case REQUEST(GET_PROCESS_APERTURES_NEW):
      describeApertures(AS(get_process_apertures_new));
      return 0;
    case REQUEST(GET_CLOCK_COUNTERS):
      readClocks(AS(get_clock_counters));
      return 0;
    case REQUEST(SET_XNACK_MODE):
      AS(set_xnack_mode).xnack_enabled = 0;
      return 0;

    case REQUEST(ALLOC_MEMORY_OF_GPU):
      return memory::allocate(AS(alloc_memory_of_gpu)) ? 0 : ENOMEM;
    case REQUEST(FREE_MEMORY_OF_GPU):
      memory::free(AS(free_memory_of_gpu).handle);
      return 0;
    case REQUEST(MAP_MEMORY_TO_GPU):
      setMapped(AS(map_memory_to_gpu), true);
      return 0;
    case REQUEST(UNMAP_MEMORY_FROM_GPU):
      setMapped(AS(unmap_memory_from_gpu), false);
      return 0;
    case REQUEST(AVAILABLE_MEMORY): {
      auto& query = AS(get_available_memory);
      query.available = memory::available(query.gpu_id - kFirstGpuId);
      return 0;
    }

    case REQUEST(CREATE_EVENT):
      events::create(AS(create_event));
      return 0;
    case REQUEST(DESTROY_EVENT):
      events::destroy(AS(destroy_event).event_id);
      return 0;
    case REQUEST(SET_EVENT):
      events::set(AS(set_event).event_id);
      return 0;
    case REQUEST(RESET_EVENT):
      events::set(AS(reset_event).event_id, false);
      return 0;
    case REQUEST(WAIT_EVENTS):
      wakeStandInQueues();
      events::wait(AS(wait_events));
      return 0;

    case REQUEST(CREATE_QUEUE):
      createQueue(AS(create_queue));
      return 0;
    case REQUEST(DESTROY_QUEUE):
      destroyQueue(AS(destroy_queue).queue_id);
      return 0;

    // These set up hardware that a host build does without.
    case REQUEST(ACQUIRE_VM):
    case REQUEST(SET_MEMORY_POLICY):
    case REQUEST(SET_SCRATCH_BACKING_VA):
    case REQUEST(SET_TRAP_HANDLER):
    case REQUEST(UPDATE_QUEUE):
    case REQUEST(SET_CU_MASK):
      return 0;
    default:
      return EINVAL;
  }
}

}  // namespace stand_in::kfd
