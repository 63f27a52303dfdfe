#include "runtime/host-memory.h"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "check/allocations.h"
#include "runtime/backends.h"

namespace offload::host_memory {
namespace {

struct HostBlock {
  std::shared_ptr<Context> context;
  std::optional<MemoryKind> allocatedAs;  // none for user memory
  uint64_t bytes;
};

struct HostBlocks {
  std::mutex mutex;
  std::map<std::pair<Device*, Address>, HostBlock> byAddress;
};

HostBlocks& hostBlocks() {
  static auto* instance = new HostBlocks();
  return *instance;
}

void remember(Device& device, Address address, HostBlock block) {
  const std::lock_guard lock(hostBlocks().mutex);
  hostBlocks().byAddress.insert_or_assign({&device, address}, std::move(block));
}

std::shared_ptr<Context> runningContext(Device& device) {
  for (;;) {
    if (const auto resources = device.resources()) return resources->context();
    device.start();
  }
}

// Cached pinned blocks use up the host's memory, so this frees them and tries again before it
// fails.
template <class DriverCall>
auto obtain(Device& device, const DriverCall& call) {
  try {
    return device.noticingLoss(call);
  } catch (const Error& error) {
    if (error.status() != Status::OutOfMemory) throw;
    size_t freed = 0;
    for (Device* each : openDevices()) freed += each->pinnedCache().freeIdle();
    if (freed == 0) throw;
  }
  return device.noticingLoss(call);
}

}  // namespace

Address allocate(Device& device, MemoryKind kind, uint64_t bytes) {
  const auto context = runningContext(device);
  if (kind == MemoryKind::Pinned) {
    if (const auto cached = device.pinnedCache().take(context, bytes)) {
      remember(device, cached->address, {context, kind, cached->bytes});
      return cached->address;
    }
  }
  const Address address = obtain(device, [&] { return context->allocate(kind, bytes); });
  remember(device, address, {context, kind, bytes});
  return address;
}

void pin(Device& device, Address address, uint64_t bytes) {
  const auto context = runningContext(device);
  obtain(device, [&] { context->pin(reinterpret_cast<std::byte*>(address), bytes); });
  remember(device, address, {context, std::nullopt, bytes});
}

void release(Device& device, Address address, std::function<void()> done) {
  std::unique_lock lock(hostBlocks().mutex);
  auto entry = hostBlocks().byAddress.extract({&device, address});
  lock.unlock();
  if (!entry) {
    done();
    return;
  }

  // Only transfers reach pinned memory, but any kernel may reach managed memory.
  const bool isManaged = entry.mapped().allocatedAs == MemoryKind::Managed;
  if (isManaged && device.info().isChecked) check::allocations::setFreed(address, true);
  std::vector<Event> uses;
  for (Device* user : openDevices()) {
    const std::vector<Event> events =
        isManaged ? user->pendingWork() : user->pendingTransfers(address, entry.mapped().bytes);
    uses.insert(uses.end(), events.begin(), events.end());
  }
  if (entry.mapped().allocatedAs == MemoryKind::Pinned &&
      device.pinnedCache().keep(entry.mapped().context, {address, entry.mapped().bytes, uses})) {
    done();
    return;
  }
  auto action = [block = std::move(entry.mapped()), address, done = std::move(done)] {
    if (block.allocatedAs) {
      block.context->free(*block.allocatedAs, address, block.bytes);
    } else {
      block.context->unpin(reinterpret_cast<std::byte*>(address));
    }
    done();
  };
  device.deferredReleases().schedule(std::move(uses), std::move(action));
}

}  // namespace offload::host_memory
