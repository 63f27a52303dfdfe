// Moves between vectors and masks, which have a bit for each lane, and rearranges lanes. The bits
// of a mask beyond a vector's lanes are ignored.
#pragma once

#include "vectors.h"

template <int... kAt>
struct Indices {};
template <int kCount, int... kAt>
struct Count : Count<kCount - 1, kCount - 1, kAt...> {};
template <int... kAt>
struct Count<0, kAt...> {
  using Type = Indices<kAt...>;
};
template <int kCount>
using IndicesTo = typename Count<kCount>::Type;

template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(V{}[0]);

template <class V, int... kAt>
constexpr V countUp(Indices<kAt...>) {
  return V{kAt...};
}
// Each lane holds its own number.
template <class V>
constexpr V kLaneNumbers = countUp<V>(IndicesTo<kLanesOf<V>>{});

// Picks lanes from `a` followed by `b`.
template <int... kPicks, class V>
OFFLOAD_INLINE Vector<ElementOf<V>, sizeof...(kPicks)> permute(V a, V b) {
#if defined(__clang__) || __GNUC__ >= 12
  return __builtin_shufflevector(a, b, kPicks...);
#else
  using Result = Vector<ElementOf<V>, sizeof...(kPicks)>;
  return Result{(kPicks < kLanesOf<V> ? a : b)[kPicks % kLanesOf<V>]...};
#endif
}

template <int kFirst, class V, int... kAt>
OFFLOAD_INLINE auto slice(V a, V b, Indices<kAt...>) {
  return permute<kFirst + kAt...>(a, b);
}

template <int kWhich>
OFFLOAD_INLINE hu32 half(vu32 whole) {
  return slice<kWhich * kWidth / 2>(whole, whole, IndicesTo<kWidth / 2>{});
}

template <class V>
OFFLOAD_INLINE auto join(V low, V high) {
  return slice<0>(low, high, IndicesTo<2 * kLanesOf<V>>{});
}

// Takes the result of comparing vectors.
template <class V>
OFFLOAD_INLINE u32 maskOf(V tests) {
  if constexpr (sizeof(V) < OFFLOAD_VECTOR_BYTES) {
    return maskOf(convert<s64>(tests));
  } else {
    constexpr bool kIsWide = kLanesOf<V> < kWidth;
#if OFFLOAD_VECTOR_BYTES == 64
    if constexpr (kIsWide) return (u8)__builtin_ia32_cvtq2mask512((hs64)tests);
    return (u16)__builtin_ia32_cvtd2mask512((vs32)tests);
#elif OFFLOAD_VECTOR_BYTES == 32
    if constexpr (kIsWide) return __builtin_ia32_movmskpd256((hf64)tests);
    return __builtin_ia32_movmskps256((vf32)tests);
#else
    const vu32 bits = (vu32)tests & (kIsWide ? vu32{1, 0, 2, 0} : vu32{1, 2, 4, 8});
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
  }
}

// The reverse of maskOf.
template <class V>
OFFLOAD_INLINE auto testsOf(u32 mask) {
  constexpr V kBits = 1 << kLaneNumbers<V>;
  return (kBits & mask) == kBits;
}

template <class T>
OFFLOAD_INLINE T select(u32 mask, T ifSet, T otherwise) {
  return mask ? ifSet : otherwise;
}

OFFLOAD_INLINE vu32 select(u32 mask, vu32 ifSet, vu32 otherwise) {
#if OFFLOAD_VECTOR_BYTES == 64 && defined(__clang__)
  return (vu32)__builtin_ia32_selectd_512(mask, (vs32)ifSet, (vs32)otherwise);
#elif OFFLOAD_VECTOR_BYTES == 64
  return (vu32)__builtin_ia32_blendmd_512_mask((vs32)otherwise, (vs32)ifSet, mask);
#else
  return testsOf<vu32>(mask) ? ifSet : otherwise;
#endif
}

OFFLOAD_INLINE hu64 select(u32 mask, hu64 ifSet, hu64 otherwise) {
#if OFFLOAD_VECTOR_BYTES == 64 && defined(__clang__)
  return (hu64)__builtin_ia32_selectq_512(mask, (hs64)ifSet, (hs64)otherwise);
#elif OFFLOAD_VECTOR_BYTES == 64
  return (hu64)__builtin_ia32_blendmq_512_mask((hs64)otherwise, (hs64)ifSet, mask);
#else
  // Older processors cannot compare 64-bit lanes.
  constexpr vu32 kBits = 1 << (kLaneNumbers<vu32> / 2);
  return (hu64)((kBits & mask) == kBits ? (vu32)ifSet : (vu32)otherwise);
#endif
}

// Left alone, g++ makes a masked store of a select, and a load that follows then has to wait for
// it.
template <class V>
OFFLOAD_INLINE V selectForStore(u32 mask, V ifSet, V otherwise) {
  V chosen = select(mask, ifSet, otherwise);
#if OFFLOAD_VECTOR_BYTES == 64
  asm("" : "+v"(chosen));
#endif
  return chosen;
}
