#include "driver/queue.h"

#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "driver/memory.h"

namespace stand_in::kfd {
namespace {

std::mutex& mutex = *new std::mutex();
auto& queues = *new std::map<uint32_t, std::unique_ptr<Queue>>();

struct Sleeper {
  const std::function<bool()>* mayWake;
  std::condition_variable woken;
};
std::mutex& sleepMutex = *new std::mutex();
auto& sleepers = *new std::list<Sleeper>();

}  // namespace

void Queue::waitUntil(const std::function<bool()>& holds) const {
  if (holds()) return;
  wakeStandInQueues();  // others may be waiting for what this one has done
  const std::function<bool()> mayWake = [&] { return isDestroyed || holds(); };
  std::unique_lock lock(sleepMutex);
  const auto self = sleepers.emplace(sleepers.end());
  self->mayWake = &mayWake;
  while (!mayWake()) self->woken.wait_for(lock, std::chrono::milliseconds(5));
  sleepers.erase(self);
  if (isDestroyed) throw Halt();
}

void wakeStandInQueues() {
  const std::lock_guard lock(sleepMutex);
  for (Sleeper& sleeper : sleepers) {
    if ((*sleeper.mayWake)()) sleeper.woken.notify_one();
  }
}

void createQueue(kfd_ioctl_create_queue_args& request) {
  const std::lock_guard lock(mutex);
  uint32_t id = 0;
  while (queues.count(id) != 0) id++;
  const uint32_t gpu = request.gpu_id - kFirstGpuId;
  auto* queue = new Queue{
      gpu, reinterpret_cast<char*>(request.ring_base_address), request.ring_size,
      reinterpret_cast<uint64_t*>(request.read_pointer_address), memory::doorbell(gpu, id)};
  queues[id].reset(queue);
  *queue->doorbell = UINT64_MAX;
  request.queue_id = id;
  request.doorbell_offset = memory::doorbellOffset(gpu, id);

  const bool computes = request.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
  queue->thread = std::thread([queue, step = computes ? stepComputeQueue : stepCopyQueue] {
    try {
      for (;;) step(*queue);
    } catch (const Halt&) {
    }
  });
}

void destroyQueue(uint32_t id) {
  const std::lock_guard lock(mutex);
  Queue& queue = *queues.at(id);
  queue.isDestroyed = true;
  wakeStandInQueues();
  queue.thread.join();
  queues.erase(id);
}

}  // namespace stand_in::kfd
