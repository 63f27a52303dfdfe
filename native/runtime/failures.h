// Errors of queued commands, kept under a number that fits a word of the heap.
#pragma once

#include <cstdint>

#include "error.h"

namespace offload::failures {

using Id = int32_t;  // zero is "no failure"

Id add(const Error& error);
// Only recent messages are kept. An older failure still has its status.
Error find(Id id);
Status statusOf(Id id);

}  // namespace offload::failures
