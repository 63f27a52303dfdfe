#include "runtime/host-memory.h"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/backends.h"

namespace offload::host_memory {
namespace {

struct Holding {
  std::shared_ptr<Context> context;
  std::optional<MemoryKind> allocatedAs;  // none for user memory
  uint64_t bytes;
};

struct Holdings {
  std::mutex mutex;
  std::map<std::pair<Device*, Address>, Holding> byAddress;
};

Holdings& holdings() {
  static auto* instance = new Holdings();
  return *instance;
}

void hold(Device& device, Address address, Holding holding) {
  const std::lock_guard lock(holdings().mutex);
  holdings().byAddress.insert_or_assign({&device, address}, std::move(holding));
}

std::shared_ptr<Context> runningContext(Device& device) {
  for (;;) {
    if (const auto activation = device.activation()) return activation->context();
    device.start();
  }
}

}  // namespace

Address allocate(Device& device, MemoryKind kind, uint64_t bytes) {
  const auto context = runningContext(device);
  const Address address = device.noticingLoss([&] { return context->allocate(kind, bytes); });
  hold(device, address, {context, kind, bytes});
  return address;
}

void pin(Device& device, Address address, uint64_t bytes) {
  const auto context = runningContext(device);
  device.noticingLoss([&] { context->pin(reinterpret_cast<std::byte*>(address), bytes); });
  hold(device, address, {context, std::nullopt, bytes});
}

void release(Device& device, Address address, std::function<void()> done) {
  std::unique_lock lock(holdings().mutex);
  auto entry = holdings().byAddress.extract({&device, address});
  lock.unlock();
  if (!entry) {
    done();
    return;
  }

  // Only transfers reach pinned memory, but any kernel may reach managed memory.
  const bool isManaged = entry.mapped().allocatedAs == MemoryKind::Managed;
  std::vector<Event> uses;
  for (Device* user : openDevices()) {
    const std::vector<Event> events =
        isManaged ? user->pendingWork() : user->pendingTransfers(address, entry.mapped().bytes);
    uses.insert(uses.end(), events.begin(), events.end());
  }
  auto action = [holding = std::move(entry.mapped()), address, done = std::move(done)] {
    if (holding.allocatedAs) {
      holding.context->free(*holding.allocatedAs, address, holding.bytes);
    } else {
      holding.context->unpin(reinterpret_cast<std::byte*>(address));
    }
    done();
  };
  device.janitor().schedule(std::move(uses), std::move(action));
}

}  // namespace offload::host_memory
