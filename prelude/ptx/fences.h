// membar, fence and nanosleep.
#pragma once

#include "routines.h"

namespace fences {

// A block's threads share one OS thread, so only the compiler could reorder what they see.
OFFLOAD_INLINE void inBlock(Work*, u32, const Lanes*, Lanes*) { asm volatile("" ::: "memory"); }

OFFLOAD_INLINE void acquireAndRelease(Work*, u32, const Lanes*, Lanes*) {
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

OFFLOAD_INLINE void sequential(Work*, u32, const Lanes*, Lanes*) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// PTX lets a sleep end at once. A real one would also stop the thread that is being waited for.
OFFLOAD_INLINE void pause(Work*, u32, const Lanes*, Lanes*) {
#if defined(__x86_64__)
  asm volatile("pause" ::: "memory");
#else
  asm volatile("yield" ::: "memory");
#endif
}

}  // namespace fences
