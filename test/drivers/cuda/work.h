// The work that goes either straight on a stream or in a graph. Each function refuses bad values,
// and copies the rest during the call.
#pragma once

#include "cuda/stream.h"

namespace stand_in {

Stream::Work kernelWork(const Call& call, const KernelNode& kernel);
Stream::Work copyWork(const Call& call, Pointer target, Pointer source, size_t bytes);
Stream::Work fillWork(const Call& call, Pointer target, unsigned value, unsigned elementBytes,
                      size_t count);

// How many bytes the function's parameters take.
size_t parameterBytesOf(const Call& call, FunctionHandle function);

}  // namespace stand_in
