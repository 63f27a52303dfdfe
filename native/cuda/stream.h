#pragma once

#include <memory>

#include "backend.h"
#include "cuda/managed-ranges.h"
#include "cuda/primary-context.h"
#include "staging/buffer-pool.h"

namespace offload::cuda {

// Any thread may make or destroy a stream. Using one leaves its context current on that thread.
std::unique_ptr<Stream> createStream(const PrimaryContext& context, uint64_t maxPitch,
                                     const ManagedRanges& managed,
                                     std::shared_ptr<staging::BufferPool> pool);

}  // namespace offload::cuda
