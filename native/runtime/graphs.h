// Every graph in the process. Each belongs to the JavaScript thread that captured it, and only that
// thread's queues replay it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/graph.h"
#include "runtime/threads.h"

namespace offload {

class Device;

namespace graphs {

using Id = uint64_t;

// The caller holds the lock of the running device's tables.
Id add(Device& device, threads::Id owner, std::vector<std::byte> encoded);
// It never returns null for a command that is pending.
std::shared_ptr<Graph> find(const ReplayCommand& command);

// Destroys a graph after those replays. The owner calls it before it lets go of the graph's memory
// and modules, so they outlive it.
void release(Id id, std::vector<Event> replays);
// The same for a thread that is ending, which calls it with its rings.
void releaseAllOf(threads::Id owner, const std::vector<Ring*>& rings);
// The device is shutting down, and its queues are done.
void destroyAllOf(const Device& device);

}  // namespace graphs
}  // namespace offload
