// What the 32 lanes of a warp do together.
#pragma once

#include "fibers.h"

namespace __offload {

template <class T>
OFFLOAD_INLINE Word toWord(T value) {
  if constexpr (sizeof(T) == sizeof(unsigned)) {
    return bitCast<unsigned>(value);
  } else {
    static_assert(sizeof(T) <= sizeof(Word), "A warp exchanges at most 8 bytes at a time.");
    Word word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    return word;
  }
}

// Offers `value`, and returns the value that the lane numbered `source(own lane)` offered.
template <class T, class Source>
OFFLOAD_UNSEEN(OFFLOAD_INLINE)
T shuffle(unsigned mask, T value, Source source) {
  fiber->lanes->offers[fiber->lane] = toWord(value);
  const Fiber* self = suspend(Wait::Exchange, mask);
  return bitCast<T>(self->lanes->results[source(self->lane) % warpSize]);
}

// The return address tells apart the copies of a function that is inlined in two branches.
__attribute__((noinline)) inline unsigned activeMask(unsigned place) {
#ifdef OFFLOAD_LOCKSTEP
  if (inLockstep) return reconverge(__builtin_return_address(0));
#endif
  return combine(Wait::Converge, place, reinterpret_cast<Word>(__builtin_return_address(0)));
}

}  // namespace __offload

// Lanes form segments of `width`. A source beyond the end of its segment gives a lane its own
// value.
template <class T>
OFFLOAD_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return __offload::shuffle(
      mask, value, [=](unsigned lane) { return (lane & -width) | (source & (width - 1)); });
}

template <class T>
OFFLOAD_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return __offload::shuffle(mask, value, [=](unsigned lane) {
    return (lane & (width - 1)) >= delta % warpSize ? lane - delta : lane;
  });
}

template <class T>
OFFLOAD_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  return __offload::shuffle(mask, value, [=](unsigned lane) {
    return (lane & (width - 1)) + delta % warpSize < unsigned(width) ? lane + delta : lane;
  });
}

template <class T>
OFFLOAD_INLINE T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  return __offload::shuffle(mask, value, [=](unsigned lane) {
    const unsigned source = (lane ^ bits) % warpSize;
    return source <= (lane | (width - 1)) ? source : lane;
  });
}

OFFLOAD_UNSEEN(OFFLOAD_INLINE) void __syncwarp(unsigned mask = 0xffffffff) {
  OFFLOAD_IF_CHECKED(const __offload::AtWarpBarrier barrier(mask));
  __offload::suspend(__offload::Wait::Exchange, mask);
}

// lower-extensions.ts gives each call a number, in source order, as `place`.
OFFLOAD_INLINE unsigned __activemask(unsigned place) { return __offload::activeMask(place); }

OFFLOAD_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
  return __offload::combine(__offload::Wait::Ballot, mask, predicate != 0);
}
OFFLOAD_INLINE int __any_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
OFFLOAD_INLINE int __all_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}
OFFLOAD_INLINE int __uni_sync(unsigned mask, int predicate) {
  const bool any = __any_sync(mask, predicate);
  return __all_sync(mask, predicate) || !any;
}

template <class T>
OFFLOAD_INLINE unsigned __match_any_sync(unsigned mask, T value) {
  return __offload::combine(__offload::Wait::Match, mask, __offload::toWord(value));
}

template <class T>
OFFLOAD_INLINE unsigned __match_all_sync(unsigned mask, T value, int* allMatch) {
  const unsigned present = __ballot_sync(mask, true);
  *allMatch = __match_any_sync(mask, value) == present;
  return *allMatch ? present : 0;
}

#define OFFLOAD_WARP_REDUCE(name, T, operation)                                  \
  OFFLOAD_INLINE T __reduce_##name##_sync(unsigned mask, T value) {              \
    return __offload::combine(__offload::Wait::operation, mask, int64_t(value)); \
  }

OFFLOAD_WARP_REDUCE(add, int, Add)
OFFLOAD_WARP_REDUCE(min, int, Min)
OFFLOAD_WARP_REDUCE(max, int, Max)
OFFLOAD_WARP_REDUCE(add, unsigned, Add)
OFFLOAD_WARP_REDUCE(min, unsigned, Min)
OFFLOAD_WARP_REDUCE(max, unsigned, Max)
OFFLOAD_WARP_REDUCE(and, unsigned, And)
OFFLOAD_WARP_REDUCE(or, unsigned, Or)
OFFLOAD_WARP_REDUCE(xor, unsigned, Xor)
