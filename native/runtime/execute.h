// What each command does to a stream, and how a failure spreads to the memory it was to write.
#pragma once

#include "backend.h"
#include "runtime/command.h"
#include "runtime/failures.h"

namespace offload {

// Runs a transfer, a copy, a fill or a launch. If the command's input is poisoned, it skips the
// command and returns that failure; otherwise it returns zero. Throws what the stream throws.
failures::Id execute(const Command& command, Stream& stream, HostAccess& access,
                     const CancellationPoint* cancellation);

// A launch, a copy or a fill as a backend's graph takes it. A launch points into the command.
GraphNode nodeOf(const Command& step);

// Poisons the memory that a failed command was to write. For a transfer, the caller must hold a
// HostAccess::Use.
void poisonOutputs(const Command& command, failures::Id failure);

// Skips a transfer whose host memory is gone.
void cancel(const TransferCommand& command);

}  // namespace offload
