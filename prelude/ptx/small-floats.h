// Conversions between f32 and the smaller formats, which travel in the low bits of a u32.
#pragma once

#include "floats.h"

template <int kExponentBits, int kFractionBits, bool kInfinite = true, int kPaddingBits = 0>
struct SmallFloat {
  static constexpr int kFraction = kFractionBits;
  // The unused bits below the fraction.
  static constexpr int kPadding = kPaddingBits;
  static constexpr bool kHasInfinity = kInfinite;
  static constexpr int kSignPlace = kExponentBits + kFractionBits;
  static constexpr u32 kSign = 1u << kSignPlace;
  static constexpr u32 kNan = kSign - 1;
  static constexpr u32 kExponentMask = kSign - (1u << kFractionBits);
  static constexpr u32 kLargest = (kInfinite ? kExponentMask : kNan) - 1;
  // What f32 has in its exponent field for this format's least normal number.
  static constexpr u32 kLeastExponent = 129 - (1 << (kExponentBits - 1));
};

using F16 = SmallFloat<5, 10>;
using Bf16 = SmallFloat<8, 7>;
using Tf32 = SmallFloat<8, 10, true, 13>;
using E4m3 = SmallFloat<4, 3, false>;
using E5m2 = SmallFloat<5, 2>;

// x86 converts whole vectors to and from f16.
#if OFFLOAD_VECTOR_BYTES == 64 && __has_builtin(__builtin_ia32_vcvtph2ps512_mask)
#define OFFLOAD_FROM_F16(x) __builtin_ia32_vcvtph2ps512_mask(x, vf32{}, -1, kUsualRounding)
#define OFFLOAD_TO_F16(x, mode) __builtin_ia32_vcvtps2ph512_mask(x, mode, Vector<s16, 16>{}, -1)
#elif OFFLOAD_VECTOR_BYTES == 32 && defined(__F16C__) && __has_builtin(__builtin_ia32_vcvtph2ps256)
#define OFFLOAD_FROM_F16(x) __builtin_ia32_vcvtph2ps256(x)
#define OFFLOAD_TO_F16(x, mode) __builtin_ia32_vcvtps2ph256(x, mode)
#endif

template <class Format, class V>
constexpr bool kIsVectorOfF16 = __is_same(Format, F16) && Shape<V>::kIsVector;

template <class Format, class V>
OFFLOAD_INLINE V flushSmall(V bits) {
  return (bits & Format::kExponentMask) == 0 ? bits & Format::kSign : bits;
}

// This is exact. It is for bf16, and for formats whose subnormals are normal in f32.
template <class Format, class V>
OFFLOAD_INLINE Like<f32, V> widen(V bits) {
  if constexpr (__is_same(Format, Bf16)) return as<f32>(bits << 16);
#ifdef OFFLOAD_FROM_F16
  if constexpr (kIsVectorOfF16<Format, V>) return OFFLOAD_FROM_F16(convert<s16>(bits));
#endif
  const V magnitude = bits & Format::kNan;
  const V aligned = magnitude << (23 - Format::kFraction);
  const f32 unit = as<f32>((Format::kLeastExponent - Format::kFraction) << 23);
  const V subnormal = as<u32>(convert<f32>(as<s32>(magnitude)) * unit);
  V wide = aligned + ((Format::kLeastExponent - 1) << 23);
  wide = (bits & Format::kExponentMask) == 0 ? subnormal : wide;
  wide = magnitude > Format::kLargest ? aligned | 0x7fc00000 : wide;
  if constexpr (Format::kHasInfinity) {
    wide = magnitude == Format::kExponentMask ? splat<V>(0x7f800000) : wide;
  }
  return as<f32>(wide | bits >> Format::kSignPlace << 31);
}

// With kIsFinite, whatever is too large gives the largest finite number.
template <class Format, Rounding kRounding, bool kIsFinite, class V>
OFFLOAD_INLINE Like<u32, V> narrow(V value) {
  using Bits = Like<u32, V>;
  const Bits nan = splat<Bits>(Format::kNan);
#ifdef OFFLOAD_TO_F16
  if constexpr (kIsVectorOfF16<Format, V> && !kIsFinite) {
    constexpr int kMode = x86Rounding(kRounding);
    return value == value ? convert<u32>(Vector<u16, kWidth>(OFFLOAD_TO_F16(value, kMode))) : nan;
  }
#endif
  const Bits one = splat<Bits>(1);
  const Bits magnitude = as<u32>(magnitudeOf(value));
  const Bits sign = as<u32>(value) >> 31;

  // `exact` is the result with `extra` more bits of fraction. A subnormal result has more of them.
  Bits exact = magnitude;
  Bits extra = splat<Bits>(23 - Format::kFraction);
  if constexpr (Format::kLeastExponent > 1) {
    const Bits least = splat<Bits>(Format::kLeastExponent);
    Bits exponent = magnitude >> 23;
    exponent = exponent > least ? least : exponent > one ? exponent : one;
    exact -= (exponent - 1) << 23;
    extra += least - exponent;
    extra = extra < 26 ? extra : splat<Bits>(26);
  }

  const Bits half = one << (extra - 1);
  const Bits goesOutward = kRounding == kDown ? sign : kRounding == kUp ? sign ^ 1 : Bits{};
  Bits increment = (2 * half - 1) & -goesOutward;
  if constexpr (kRounding == kNearest) increment = half - 1 + (exact >> extra & 1);
  if constexpr (kRounding == kNearestAway) increment = half;
  const Bits rounded = (exact + increment) >> extra;

  Bits limit = splat<Bits>(Format::kLargest);
  if constexpr (!kIsFinite) {
    constexpr bool kIsNearest = kRounding == kNearest || kRounding == kNearestAway;
    limit += kIsNearest ? one : magnitude == 0x7f800000 ? one : goesOutward;
  }
  const Bits number = (rounded < limit ? rounded : limit) | sign << Format::kSignPlace;
  return (value == value ? number : nan) << Format::kPadding;
}
