// JavaScript orders native threads with atomics that ThreadSanitizer cannot see: it reads a ring's
// index or progress, and then publishes a command that relies on it. These stand for the two steps.
// In any other build they are empty.
#pragma once

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace offload::script_order {

#ifdef __SANITIZE_THREAD__
inline char token;
inline void release() { __tsan_release(&token); }
inline void acquire() { __tsan_acquire(&token); }
#else
inline void release() {}
inline void acquire() {}
#endif

}  // namespace offload::script_order
