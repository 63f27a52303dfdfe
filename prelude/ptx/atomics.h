// atom and red. The operands are an address and one or two values, and the result is what memory
// held. Lanes go in order.
#pragma once

#include "atomic-changes.h"

namespace atomics {

// If memory differs from `expected`, this corrects `expected` and gives false.
template <class T>
OFFLOAD_INLINE bool replace(T* address, T& expected, T value) {
  return __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED);
}

// For 128 bits, the compilers' builtin would call libatomic.
OFFLOAD_INLINE bool replace(u128* address, u128& expected, u128 value) {
  u64 low = expected, high = expected >> 64;
  const u64 newLow = value, newHigh = value >> 64;
#if defined(__x86_64__)
  asm volatile("lock cmpxchg16b %0"
               : "+m"(*address), "+a"(low), "+d"(high)
               : "b"(newLow), "c"(newHigh)
               : "cc", "memory");
#else
  // The pair is known to have been read as one only once a store succeeds. So a mismatch stores
  // what it found.
  u64 toLow, toHigh;
  u32 failed;
  asm volatile(
      "1: ldaxp %[low], %[high], %[memory]\n"
      "cmp %[low], %[oldLow]\n"
      "ccmp %[high], %[oldHigh], #0, eq\n"
      "csel %[toLow], %[newLow], %[low], eq\n"
      "csel %[toHigh], %[newHigh], %[high], eq\n"
      "stlxp %w[failed], %[toLow], %[toHigh], %[memory]\n"
      "cbnz %w[failed], 1b"
      : [low] "=&r"(low), [high] "=&r"(high), [toLow] "=&r"(toLow), [toHigh] "=&r"(toHigh),
        [failed] "=&r"(failed), [memory] "+Q"(*address)
      : [oldLow] "r"(u64(expected)), [oldHigh] "r"(u64(expected >> 64)), [newLow] "r"(newLow),
        [newHigh] "r"(newHigh)
      : "cc", "memory");
#endif
  const u128 found = u128{high} << 64 | low;
  const bool isReplaced = found == expected;
  expected = found;
  return isReplaced;
}

// A first guess for `replace`, so it may be torn.
template <class T>
OFFLOAD_INLINE T peek(const T* address) {
  return *static_cast<const volatile T*>(address);
}

// Gives the lane `old` as its result, and gives what the lane makes of it.
template <class C, class T>
OFFLOAD_INLINE T step(T old, u32 lane, const Lanes* operands, Lanes* results) {
  writeLane(results, lane, old);
  const T value = readLane<T>(operands + 1, lane);
  if constexpr (C::kCompares) {
    return C::apply(old, value, readLane<T>(operands + 1 + kRegistersOf<T>, lane));
  } else {
    return C::apply(old, value);
  }
}

template <class C>
OFFLOAD_INLINE void updateShared(Work* work, u64 at, u32 lane, const Lanes* operands,
                                 Lanes* results) {
  auto* address = alignedPointer<typename C::Bits>(work, at);
  *address = step<InShared<C>>(*address, lane, operands, results);
}

// Updates the first lane's address, also for the lanes that follow it with the same one: a counter
// or a sum then costs one locked instruction for the warp. Gives the lanes that are left.
template <class C>
OFFLOAD_INLINE u32 updateGlobal(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  using T = typename C::Bits;
  const u32 first = __builtin_ctz(lanes);
  const u64 at = operands->wide[first];
  T* address = alignedPointer<T>(work, at);
  u32 left = lanes & (lanes - 1);
  while (left && operands->wide[__builtin_ctz(left)] == at) left &= left - 1;

  const auto stepEach = [=](T value) {
    for (u32 rest = lanes ^ left; rest; rest &= rest - 1) {
      value = step<C>(value, __builtin_ctz(rest), operands, results);
    }
    return value;
  };
  if constexpr (C::kIsSum) {
    stepEach(__atomic_fetch_add(address, stepEach(0), __ATOMIC_ACQ_REL));
  } else {
    for (T old = peek(address); !replace(address, old, stepEach(old));) continue;
  }
  return left;
}

template <class C>
OFFLOAD_OUTLINE void inShared(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    updateShared<C>(work, readAddress<s32>(work, operands, lane), lane, operands, results);
  }
}

template <class C>
OFFLOAD_OUTLINE void inGlobal(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  while (lanes) {
    work->trail.lanes = lanes;
    lanes = updateGlobal<C>(work, lanes, operands, results);
  }
}

template <class C>
OFFLOAD_OUTLINE void inEither(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    if (!isInShared(work, operands->wide[lane])) continue;
    updateShared<C>(work, operands->wide[lane], lane, operands, results);
    lanes ^= 1u << lane;
  }
  inGlobal<C>(work, lanes, operands, results);
}

}  // namespace atomics
