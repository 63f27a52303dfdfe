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

// Blocks until `thread` owns the lock.
void lock(heap::Index word, Id thread);
void wakeLockWaiter(heap::Index word);

// Exit listeners may still run commands after this. Those end only once exit() itself has begun.
void markProcessExiting();
bool processExiting();
bool processExited();

}  // namespace offload::threads
