#pragma once

#include <memory>

#include "backend.h"

namespace offload::cpu {

// Makes a stream that does its work on the calling thread. The thread pool helps with large jobs.
// On a checked device, it tells the checker what it writes.
std::unique_ptr<Stream> createStream(bool isChecked);

inline std::byte* toPointer(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace offload::cpu
