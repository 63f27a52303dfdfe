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

// False if it gave up for now, which lets a blocked worker be terminated.
bool lock(heap::Index word, Id thread);
void wakeLockWaiter(heap::Index word);

// Exit listeners may still run commands after this.
void markProcessExiting();
bool processExiting();

// Call it after opening a driver: processExited() then turns true before that driver's own
// handlers.
void watchForExit();
bool processExited();

}  // namespace offload::threads
