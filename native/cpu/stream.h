#pragma once

#include <memory>

#include "backend.h"

namespace offload::cpu {

// A stream that does its work on the calling thread, with the pool's help when there is much.
std::unique_ptr<Stream> createStream();

inline std::byte* toPointer(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace offload::cpu
