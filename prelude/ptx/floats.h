// The float operations that most kernels use. Each takes f32 or f64, as a scalar or a vector.
#pragma once

#include "vectors.h"

enum Rounding { kNearest, kNearestAway, kTowardZero, kDown, kUp, kToOdd };

template <class V>
constexpr bool kIsSingle = sizeof(ElementOf<V>) == 4;

// The immediates that tell an x86 instruction how to round.
constexpr int x86Rounding(Rounding rounding) {
  return rounding == kNearest ? 0 : rounding == kDown ? 1 : rounding == kUp ? 2 : 3;
}
constexpr int kUsualRounding = 4;
constexpr int kNoExceptions = 8;

template <class V>
OFFLOAD_INLINE auto bitsOf(V value) {
  if constexpr (kIsSingle<V>) {
    return as<u32>(value);
  } else {
    return as<u64>(value);
  }
}

template <class V>
OFFLOAD_INLINE auto signOf(V value) {
  return bitsOf(value) & bitsOf(-ElementOf<V>{});
}

template <class V>
OFFLOAD_INLINE V magnitudeOf(V value) {
  return as<ElementOf<V>>(bitsOf(value) & ~bitsOf(-ElementOf<V>{}));
}

// The NaN that a GPU makes.
template <class V>
OFFLOAD_INLINE V canonicalNan() {
  return as<ElementOf<V>>(~decltype(bitsOf(V{})){} >> 1);
}

template <class V>
OFFLOAD_OUTLINE V multiplyAddEach(V a, V b, V c);

// Rounds once, even on a processor that has no instruction for it.
template <class V>
OFFLOAD_INLINE V multiplyAdd(V a, V b, V c) {
  if constexpr (!Shape<V>::kIsVector) {
    if constexpr (kIsSingle<V>)
      return __builtin_fmaf(a, b, c);
    else
      return __builtin_fma(a, b, c);
#if __has_builtin(__builtin_elementwise_fma)
  } else if constexpr (sizeof(V) >= 16) {
    return __builtin_elementwise_fma(a, b, c);
#elif OFFLOAD_VECTOR_BYTES == 64
  } else if constexpr (sizeof(V) == 64) {
    if constexpr (kIsSingle<V>)
      return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, kUsualRounding);
    else
      return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, kUsualRounding);
#elif OFFLOAD_VECTOR_BYTES == 32
  } else if constexpr (sizeof(V) == 32) {
    if constexpr (kIsSingle<V>)
      return __builtin_ia32_vfmaddps256(a, b, c);
    else
      return __builtin_ia32_vfmaddpd256(a, b, c);
#elif defined(__aarch64__)
  } else if constexpr (sizeof(V) == 16) {
    if constexpr (kIsSingle<V>)
      asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
    else
      asm("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
    return c;
#endif
  } else {
    return multiplyAddEach(a, b, c);
  }
}

// Inlined, its calls of the C library make a large kernel take several times as long to compile.
template <class V>
OFFLOAD_OUTLINE V multiplyAddEach(V a, V b, V c) {
  for (u32 i = 0; i < sizeof(V) / sizeof(a[0]); i++) c[i] = multiplyAdd(+a[i], +b[i], +c[i]);
  return c;
}

template <class V>
OFFLOAD_INLINE V squareRoot(V a) {
  if constexpr (!Shape<V>::kIsVector) {
    if constexpr (kIsSingle<V>)
      return __builtin_sqrtf(a);
    else
      return __builtin_sqrt(a);
// Clang turns the loop below into one instruction.
#if !defined(__clang__) && OFFLOAD_VECTOR_BYTES == 64
  } else if constexpr (sizeof(V) == 64) {
    if constexpr (kIsSingle<V>)
      return __builtin_ia32_sqrtps512_mask(a, a, -1, kUsualRounding);
    else
      return __builtin_ia32_sqrtpd512_mask(a, a, -1, kUsualRounding);
#elif !defined(__clang__) && OFFLOAD_VECTOR_BYTES == 32
  } else if constexpr (sizeof(V) == 32) {
    if constexpr (kIsSingle<V>)
      return __builtin_ia32_sqrtps256(a);
    else
      return __builtin_ia32_sqrtpd256(a);
#endif
  } else {
#pragma GCC unroll 16
    for (u32 i = 0; i < sizeof(V) / sizeof(a[0]); i++) a[i] = squareRoot(+a[i]);
    return a;
  }
}

// Turns a subnormal into a zero of the same sign.
template <class V>
OFFLOAD_INLINE V flush(V value) {
#if !defined(__clang__) && OFFLOAD_VECTOR_BYTES == 64
  // g++ would take a third instruction.
  if constexpr (kIsSingle<V> && sizeof(V) == 64) {
    constexpr int kSubnormal = 0x20;
    const auto lanes = __builtin_ia32_fpclassps512_mask(value, kSubnormal, -1);
    return __builtin_ia32_andps512_mask(value, -V{}, value, lanes);
  }
#endif
  const auto exponent = bitsOf(value) & bitsOf(ElementOf<V>(__builtin_inf()));
  return as<ElementOf<V>>(exponent == 0 ? signOf(value) : bitsOf(value));
}

// On arm64, clang turns a choice by a comparison into fmaxnm, which mishandles a signalling NaN.
template <class V>
OFFLOAD_INLINE V quieted(V value) {
#if defined(__clang__) && defined(__aarch64__)
  return value == value ? value : canonicalNan<V>();
#else
  return value;
#endif
}

// Clamps to the range from 0 to 1. NaN gives 0.
template <class V>
OFFLOAD_INLINE V saturate(V value) {
  value = quieted(value);
  const V positive = value > 0 ? value : V{};
  return positive < 1 ? positive : splat<V>(1);
}

template <class V>
OFFLOAD_INLINE V rectify(V value) {
  return value <= 0 ? V{} : value;
}

// These two ignore one NaN, and put minus zero below zero.
template <class V>
OFFLOAD_INLINE V minimum(V a, V b) {
  a = quieted(a);
  const V least = a == b ? as<ElementOf<V>>(bitsOf(a) | bitsOf(b)) : a < b ? a : b;
  return b == b ? least : a;
}

template <class V>
OFFLOAD_INLINE V maximum(V a, V b) {
  a = quieted(a);
  const V greatest = a == b ? as<ElementOf<V>>(bitsOf(a) & bitsOf(b)) : a > b ? a : b;
  return b == b ? greatest : a;
}

template <class V>
OFFLOAD_INLINE V nanIfEitherIs(V a, V b, V otherwise) {
  const V first = a == a ? otherwise : canonicalNan<V>();
  return b == b ? first : canonicalNan<V>();
}

template <class V>
OFFLOAD_INLINE V minimumOrNan(V a, V b) {
  return nanIfEitherIs(a, b, minimum(a, b));
}

template <class V>
OFFLOAD_INLINE V maximumOrNan(V a, V b) {
  return nanIfEitherIs(a, b, maximum(a, b));
}

// The magnitude must not be negative.
template <class V>
OFFLOAD_INLINE V withSign(V magnitude, V sign) {
  return as<ElementOf<V>>(bitsOf(magnitude) | signOf(sign));
}

template <class V>
OFFLOAD_INLINE V withSignUnlessNan(V magnitude, V sign) {
  return magnitude == magnitude ? withSign(magnitude, sign) : magnitude;
}
