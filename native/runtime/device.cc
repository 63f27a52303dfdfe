#include "runtime/device.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "layouts/ring.h"
#include "platform/thread.h"
#include "runtime/graphs.h"

namespace offload {
namespace {

std::atomic<int> queueCount{0};

std::shared_future<void> readyFuture() {
  std::promise<void> promise;
  promise.set_value();
  return promise.get_future();
}

}  // namespace

Device::Device(Backend& backend, uint32_t ordinal, uint64_t hostMemory)
    : backend_(backend),
      ordinal_(ordinal),
      index_(heap::allocate(sizeof(Header) / sizeof(int32_t))),
      header_(heap::at<Header>(index_)),
      pinnedCache_(releases_, hostMemory),
      shutdownOver_(readyFuture()) {
  header_.self = this;
}

void Device::start() {
  const std::lock_guard starting(startMutex_);
  // Only a start leaves the stopped phase, so that phase cannot change while this mutex is held.
  if (header_.phase == Phase::Stopping) shutdownOver().wait_for(std::chrono::milliseconds(50));
  if (header_.phase != Phase::Stopped) return;
  auto resources =
      std::make_shared<DeviceResources>(noticingLoss([&] { return backend_.start(ordinal_); }));
  pinnedCache_.open(resources->context());
  const std::lock_guard lock(mutex_);
  resources_ = std::move(resources);
  header_.exposedBlocks = 0;
  header_.epoch++;
  header_.phase = Phase::Running;
}

void Device::beginShutdown() {
  const std::lock_guard lock(mutex_);
  if (header_.phase != Phase::Running) return;
  auto task = std::make_shared<std::packaged_task<void()>>([this] { finishShutdown(); });
  std::shared_future<void> over = task->get_future();
  platform::startThread("offload-stop", [task] { (*task)(); });
  shutdownOver_ = std::move(over);
  header_.shutdowns++;
  header_.phase = Phase::Stopping;
}

void Device::finishShutdown() {
  for (Queue* queue : queues()) {
    queue->ring().wait(queue->ring().tail());
    queue->dropStream();
  }
  graphs::destroyAllOf(*this);
  pinnedCache_.close();
  std::unique_lock lock(mutex_);
  std::shared_ptr<DeviceResources> resources = std::move(resources_);
  lock.unlock();

  const std::future<void> ended = resources->ended();
  resources.reset();
  ended.wait();
  header_.phase = Phase::Stopped;
}

std::shared_future<void> Device::shutdownOver() {
  const std::lock_guard lock(mutex_);
  return shutdownOver_;
}

std::shared_ptr<DeviceResources> Device::resources(int32_t epoch) {
  const std::lock_guard lock(mutex_);
  return header_.phase == Phase::Running && header_.epoch == epoch ? resources_ : nullptr;
}

std::shared_ptr<Context> Device::context() {
  const std::lock_guard lock(mutex_);
  if (!resources_) throw Error(Status::StaleHandle, "The device has been shut down.");
  return resources_->context();
}

std::optional<Error> Device::lossCause() {
  const std::lock_guard lock(mutex_);
  return lossCause_;
}

failures::Id Device::recordFailure(const Error& error) {
  if (!error.fatal()) return failures::add(error);
  const std::lock_guard lock(mutex_);
  if (!lossCause_) {
    lossCause_ = error;
    header_.lost = failures::add(error);
  }
  return header_.lost;
}

Queue& Device::openQueue(Cancellable cancellable, const std::function<void()>& notify) {
  const std::lock_guard lock(mutex_);
  for (const auto& queue : queues_) {
    if (queue->tryOpen(cancellable, notify)) return *queue;
  }
  if (queueCount >= layouts::kMostQueues) {
    throw Error(Status::OutOfMemory, "A process can have " + std::to_string(layouts::kMostQueues) +
                                         " queues at once. Close those that are no longer used.");
  }
  Queue& queue = *queues_.emplace_back(std::make_unique<Queue>(*this, header_.firstRing));
  queueCount++;
  header_.firstRing = queue.ring().index();
  queue.tryOpen(cancellable, notify);
  return queue;
}

std::vector<Queue*> Device::queues() {
  const std::lock_guard lock(mutex_);
  std::vector<Queue*> all;
  all.reserve(queues_.size());
  for (const auto& queue : queues_) all.push_back(queue.get());
  return all;
}

std::vector<Event> Device::pendingWork() {
  std::vector<Event> events;
  for (Queue* queue : queues()) {
    Ring& ring = queue->ring();
    const Position tail = ring.tail();
    if (ring.isPending(tail)) events.push_back({&ring, tail});
  }
  return events;
}

std::vector<Event> Device::pendingTransfers(Address host, uint64_t bytes) {
  std::vector<Event> events = pendingWork();
  const auto isUnrelated = [&](const Event& event) {
    return !event.ring->mayTransfer(host, bytes);
  };
  events.erase(std::remove_if(events.begin(), events.end(), isUnrelated), events.end());
  for (Event& event : events) event.position = event.ring->lastTransfer();
  return events;
}

}  // namespace offload
