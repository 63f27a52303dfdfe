#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backend.h"
#include "layouts/device.h"
#include "runtime/deferred-releases.h"
#include "runtime/device-resources.h"
#include "runtime/failures.h"
#include "runtime/pinned-cache.h"
#include "runtime/queue.h"

namespace offload {

// Starts and shuts down one device for the whole process. Never destroyed.
class Device {
 public:
  Device(Backend& backend, uint32_t ordinal, uint64_t hostMemory);
  static Device& at(heap::Index index) { return *heap::at<Header>(index).self; }

  heap::Index index() const { return index_; }
  const DeviceInfo& info() const { return backend_.devices()[ordinal_]; }
  DeferredReleases& deferredReleases() { return releases_; }
  PinnedCache& pinnedCache() { return pinnedCache_; }
  bool isPeerOf(const Device& other) const {
    return &backend_ == &other.backend_ && backend_.arePeers(ordinal_, other.ordinal_);
  }

  // Starts the device, or blocks while another thread does. If a shutdown takes long, this returns
  // with the device stopped, so that a blocked worker can be terminated.
  void start();
  // The caller holds the device's table lock, so no command is published after this. It returns at
  // once, and another thread finishes the shutdown even if the caller dies.
  void beginShutdown();
  // The future is ready once the latest shutdown is over.
  std::shared_future<void> shutdownOver();

  // Returns null unless the device is running and has not shut down since `epoch`.
  std::shared_ptr<DeviceResources> resources(int32_t epoch);
  std::shared_ptr<DeviceResources> resources() { return resources(header_.epoch); }
  // Unlike resources(), this works during a shutdown, when the queues still run their last
  // commands.
  std::shared_ptr<Context> context();

  // Whether any kernel might write memory that its arguments do not name.
  bool hasExposedBlocks() const { return header_.exposedBlocks != 0; }

  failures::Id lost() const { return header_.lost; }
  std::optional<Error> lossCause();
  // Marks the device lost if the error is fatal.
  failures::Id recordFailure(const Error& error);
  // Runs driver calls. An earlier kernel's fault may surface in any of them, and then the device is
  // marked lost.
  template <class Body>
  auto noticingLoss(const Body& body) {
    try {
      return body();
    } catch (const Error& error) {
      if (!error.fatal()) throw;
      recordFailure(error);
      throw Error(Status::DeviceLost, error.what());
    }
  }

  Queue& openQueue(Cancellable cancellable, const std::function<void()>& notify);
  std::vector<Event> pendingWork();
  // Returns the last transfer of each queue that may touch those host bytes.
  std::vector<Event> pendingTransfers(Address host, uint64_t bytes);

 private:
  using Phase = layouts::Phase;

  struct Header {
    std::atomic<Phase> phase;
    std::atomic<int32_t> epoch;
    std::atomic<failures::Id> lost;
    std::atomic<heap::Index> firstRing;
    std::atomic<int32_t> shutdowns;
    std::atomic<int32_t> exposedBlocks;
    Device* self;
  };
  static_assert(layouts::DeviceHeader::matches<Header>());

  void finishShutdown();
  std::vector<Queue*> queues();

  Backend& backend_;
  uint32_t ordinal_;
  heap::Index index_;
  Header& header_;
  DeferredReleases releases_;
  PinnedCache pinnedCache_;

  std::mutex startMutex_;  // held across the driver's start, and taken before `mutex_`
  std::mutex mutex_;
  std::shared_ptr<DeviceResources> resources_;
  std::shared_future<void> shutdownOver_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::optional<Error> lossCause_;
};

}  // namespace offload
