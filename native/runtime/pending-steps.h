// Looks at what a ring has yet to finish. Only the ring's writer may.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "runtime/command.h"
#include "runtime/graph.h"
#include "runtime/ring.h"

namespace offload {

using Graphs = std::set<std::shared_ptr<Graph>>;

// Visits each pending command. In place of a graph's first replay, it visits the steps, and adds
// the graph to `replayed`. That keeps them alive, since the replay may end at any time.
void forEachPendingStep(const Ring& ring, Graphs& replayed,
                        const std::function<void(const Command&)>& visit);

// The blocks that the pending commands are to write. Returns nothing if any of those commands
// involves another device.
std::optional<std::set<PoisonWord>> outputsOfPending(const Ring& ring);

}  // namespace offload
