// Which JavaScript threads are alive, and the slow half of the lock in lib/shared/mutex.ts.
#pragma once

#include <cstdint>

#include "runtime/heap.h"

namespace offload::threads {

// Never reused, so a lock word or a record can name a thread that has ended.
using Id = int32_t;

Id add();
void markEnded(Id thread);
bool isAlive(Id thread);

// Blocks until `thread` owns the lock. True when its last owner left without unlocking.
bool lock(heap::Index word, Id thread);
void wakeLockWaiter(heap::Index word);

void markProcessExiting();
bool processExiting();

}  // namespace offload::threads
