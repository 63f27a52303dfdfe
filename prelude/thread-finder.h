// To find a thread-local variable of a loaded module takes a call, which costs as much as the rest
// of a hook. This remembers where each OS thread's copy of one variable is.
#pragma once

#include "core.h"

namespace __offload {

template <class T>
class ThreadFinder {
 public:
  // Call it before the thread's first find. A thread that has ended may have had the same pointer.
  OFFLOAD_UNSEEN() void remember(T& own) {
    const void* const self = threadPointer();
    Slot& slot = slots_[indexOf(self)];
    const void* const owner = __sync_val_compare_and_swap(&slot.owner, nullptr, self);
    if (owner == nullptr || owner == self) slot.found = &own;
  }

  // Returns null if another thread has taken this one's slot.
  OFFLOAD_INLINE T* find() const {
    const void* const self = threadPointer();
    const Slot& slot = slots_[indexOf(self)];
    if (__builtin_expect(slot.owner != self, false)) return nullptr;
    if (slot.found == nullptr) __builtin_unreachable();
    return slot.found;
  }

 private:
  struct Slot {
    const void* owner;
    T* found;
  };

  static constexpr unsigned kSlotBits = 10;

  static OFFLOAD_INLINE const void* threadPointer() {
#ifdef __x86_64__
    const void* pointer;
    asm("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
#else
    return __builtin_thread_pointer();
#endif
  }

  // This is Fibonacci hashing.
  static OFFLOAD_INLINE size_t indexOf(const void* owner) {
    return reinterpret_cast<uintptr_t>(owner) * 0x9e3779b97f4a7c15 >> (64 - kSlotBits);
  }

  Slot slots_[1 << kSlotBits];
};

}  // namespace __offload
