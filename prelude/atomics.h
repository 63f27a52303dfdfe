// Atomics and fences. As on a GPU, an atomic orders nothing but itself.
#pragma once

#include "core.h"

namespace __offload {

// Replaces *address with change(*address), and returns what it held.
template <class T, class Change>
OFFLOAD_UNSEEN(OFFLOAD_INLINE)
T update(T* address, Change change) {
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  for (;;) {
    T changed = change(old);
    if (__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_ACQ_REL,
                                  __ATOMIC_RELAXED)) {
      return old;
    }
  }
}

}  // namespace __offload

#define OFFLOAD_NOTE_ATOMIC(kind) \
  OFFLOAD_IF_CHECKED(             \
      __offload::checkAtomic(__offload::Kind::kind, address, sizeof *address, OFFLOAD_PLACE))

// The _block and _system forms get the same guarantee as the widest scope.
#define OFFLOAD_ATOMIC(kind, name, T, result)                                 \
  OFFLOAD_UNSEEN(inline) T name(T* address, T value) {                        \
    OFFLOAD_NOTE_ATOMIC(kind);                                                \
    return __offload::noteRead(address), result;                              \
  }                                                                           \
  inline T name##_block(T* address, T value) { return name(address, value); } \
  inline T name##_system(T* address, T value) { return name(address, value); }
#define OFFLOAD_ATOMIC_FETCH(name, T, operation) \
  OFFLOAD_ATOMIC(Atomic, name, T, __atomic_##operation(address, value, __ATOMIC_ACQ_REL))
#define OFFLOAD_ATOMIC_UPDATE(name, T, changed) \
  OFFLOAD_ATOMIC(Atomic, name, T,               \
                 __offload::update(address, [value](T old) -> T { return changed; }))

#define OFFLOAD_ATOMIC_CAS(name, T)                                                               \
  OFFLOAD_UNSEEN(inline) T name(T* address, T old, T value) {                                     \
    OFFLOAD_NOTE_ATOMIC(CompareAndSwap);                                                          \
    __offload::noteRead(address);                                                                 \
    __atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE); \
    return old;                                                                                   \
  }

#define OFFLOAD_SIGNED_OR_UNSIGNED_ATOMICS(T)                    \
  OFFLOAD_ATOMIC_FETCH(atomicAnd, T, fetch_and)                  \
  OFFLOAD_ATOMIC_FETCH(atomicOr, T, fetch_or)                    \
  OFFLOAD_ATOMIC_FETCH(atomicXor, T, fetch_xor)                  \
  OFFLOAD_ATOMIC_UPDATE(atomicMin, T, value < old ? value : old) \
  OFFLOAD_ATOMIC_UPDATE(atomicMax, T, value > old ? value : old)

#define OFFLOAD_INTEGER_ATOMICS(T)                                                               \
  OFFLOAD_SIGNED_OR_UNSIGNED_ATOMICS(T)                                                          \
  OFFLOAD_ATOMIC_FETCH(atomicAdd, T, fetch_add)                                                  \
  OFFLOAD_ATOMIC(Exchange, atomicExch, T, __atomic_exchange_n(address, value, __ATOMIC_ACQ_REL)) \
  OFFLOAD_ATOMIC_CAS(atomicCAS, T)                                                               \
  OFFLOAD_ATOMIC_CAS(atomicCAS_block, T)                                                         \
  OFFLOAD_ATOMIC_CAS(atomicCAS_system, T)

OFFLOAD_INTEGER_ATOMICS(int)
OFFLOAD_INTEGER_ATOMICS(unsigned)
OFFLOAD_INTEGER_ATOMICS(unsigned long long)
OFFLOAD_SIGNED_OR_UNSIGNED_ATOMICS(long long)
OFFLOAD_ATOMIC_CAS(atomicCAS, unsigned short)
OFFLOAD_ATOMIC_FETCH(atomicSub, int, fetch_sub)
OFFLOAD_ATOMIC_FETCH(atomicSub, unsigned, fetch_sub)
OFFLOAD_ATOMIC_UPDATE(atomicInc, unsigned, old >= value ? 0 : old + 1)
OFFLOAD_ATOMIC_UPDATE(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
OFFLOAD_ATOMIC_UPDATE(atomicAdd, float, old + value)
OFFLOAD_ATOMIC_UPDATE(atomicAdd, double, old + value)
OFFLOAD_ATOMIC(Exchange, atomicExch, float,
               __offload::update(address, [value](float) { return value; }))

// A block's threads share one OS thread, so only the compiler could reorder what they see.
OFFLOAD_UNSEEN(inline) void __threadfence_block() {
  OFFLOAD_IF_CHECKED(__offload::checkFence(__offload::Scope::Block));
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
OFFLOAD_UNSEEN(inline) void __threadfence() {
  OFFLOAD_IF_CHECKED(__offload::checkFence(__offload::Scope::Device));
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence_system() { __threadfence(); }
