// Conversions between floats and whole numbers.
#pragma once

#include "floats.h"

// Converts an integer or a float, and rounds to nearest.
template <class Float, class V>
OFFLOAD_INLINE Like<Float, V> toFloat(V value) {
  using From = ElementOf<V>;
  if constexpr (Shape<V>::kIsVector && __is_same(From, u32) && sizeof(Float) == 8) {
    // g++ would take one lane at a time.
    return convert<f64>(as<s32>(value ^ 0x80000000)) + 0x1p31;
  }
#if defined(__clang__) && defined(__aarch64__)
  if constexpr (sizeof(From) == 8 && !__is_same(From, f64) && sizeof(Float) == 4) {
    // Clang goes by way of f64, and would round twice. One bit can stand for those that f64 loses.
    const V coarse = (value | ((value & 0x7ff) + 0x7ff)) & ~From{0x7ff};
    value = (value >> 53) == (value >> 63 >> 1) ? value : coarse;
  }
#endif
  return convert<Float>(value);
}

template <Rounding kRounding, class V>
OFFLOAD_INLINE V roundToInteger(V value) {
  [[maybe_unused]] constexpr int kMode = x86Rounding(kRounding) | kNoExceptions;
#if OFFLOAD_VECTOR_BYTES == 64
  if constexpr (sizeof(V) == 64 && kIsSingle<V>) {
    return __builtin_ia32_rndscaleps_mask(value, kMode, value, -1, kUsualRounding);
  } else if constexpr (sizeof(V) == 64) {
    return __builtin_ia32_rndscalepd_mask(value, kMode, value, -1, kUsualRounding);
  }
#elif OFFLOAD_VECTOR_BYTES == 32
  if constexpr (sizeof(V) == 32 && kIsSingle<V>) {
    return __builtin_ia32_roundps256(value, kMode);
  } else if constexpr (sizeof(V) == 32) {
    return __builtin_ia32_roundpd256(value, kMode);
  }
#endif
  // From here up, a float has no bits for a fraction.
  constexpr ElementOf<V> kWhole = kIsSingle<V> ? 0x1p23 : 0x1p52;
  const V magnitude = magnitudeOf(value);
  V whole = magnitude + kWhole - kWhole;
  if constexpr (kRounding == kTowardZero) whole = whole > magnitude ? whole - 1 : whole;
  whole = withSign(whole, value);
  if constexpr (kRounding == kDown) whole = whole > value ? whole - 1 : whole;
  if constexpr (kRounding == kUp) whole = withSign(whole < value ? whole + 1 : whole, value);
  return magnitude >= kWhole ? value : whole;
}

// Rounds toward zero, and clamps to the range of an integer of kBits with the signedness of T. A
// NaN gives 0 from f32, and only the top bit from f64. A 64-bit result needs an f64.
template <class T, int kBits, class V>
OFFLOAD_INLINE Like<T, V> toInteger(V value) {
  using Float = ElementOf<V>;
  constexpr bool kHasSign = T(-1) < 0;
  constexpr T kMost = ~0ull >> (64 - kBits + kHasSign);
  constexpr Float kTopBit = 1ull << (kBits - 1);
  constexpr Float kLeast = kHasSign ? -kTopBit : 0;
  constexpr Float kForNan = kIsSingle<V> ? 0 : kHasSign ? -kTopBit : kTopBit;

  const V number = value == value ? value : splat<V>(kForNan);
  const V raised = number > kLeast ? number : splat<V>(kLeast);
  if constexpr (kBits < 8 * sizeof(Float)) {
    return convert<T>(raised < Float(kMost) ? raised : splat<V>(kMost));
  } else {
    // The float cannot hold kMost.
    constexpr Float kEnd = kLeast + 2 * kTopBit;
    const auto inRange = convert<T>(raised < kEnd ? raised : V{});
    return raised < kEnd ? inRange : splat<Like<T, V>>(kMost);
  }
}
