// The `.approx` instructions. Each is within the error that PTX allows, but a GPU's bits may
// differ.
#pragma once

#include "floats.h"

// PTX defines this as a * (1 / b), in which a subnormal reciprocal is lost.
template <class V>
OFFLOAD_INLINE V divideRoughly(V a, V b) {
  return a / (magnitudeOf(b) > 0x1p126f ? b * 0x1p126f : b);
}

#if OFFLOAD_VECTOR_BYTES == 64
// The estimate has 14 good bits, and one step of Newton's method doubles them.
OFFLOAD_INLINE vf32 refinedReciprocalRoot(vf32 x) {
  const vf32 estimate = __builtin_ia32_rsqrt14ps512_mask(x, x, -1);
  const vf32 error = multiplyAdd(-(x * estimate), estimate, splat<vf32>(1));
  // At zero and infinity the estimate is exact, and the error is NaN.
  return error == error ? multiplyAdd(estimate * 0.5f, error, estimate) : estimate;
}
#elif OFFLOAD_VECTOR_BYTES == 32
// This estimate takes subnormals for zero. It has 11 good bits, so the step needs a second term.
OFFLOAD_INLINE vf32 refinedReciprocalRoot(vf32 x) {
  const vf32 one = splat<vf32>(1);
  const vf32 scale = x < 0x1p-126f ? splat<vf32>(0x1p12f) : one;
  const vf32 normal = x * scale * scale;
  const vf32 estimate = __builtin_ia32_rsqrtps256(normal);
  const vf32 error = multiplyAdd(-(normal * estimate), estimate, one);
  const vf32 series = multiplyAdd(error, splat<vf32>(0.375f), splat<vf32>(0.5f));
  return (error == error ? multiplyAdd(estimate * error, series, estimate) : estimate) * scale;
}
#endif

template <class V>
OFFLOAD_INLINE V reciprocalRoot(V x) {
#if OFFLOAD_VECTOR_BYTES > 16
  if constexpr (kIsSingle<V> && Shape<V>::kIsVector)
    return refinedReciprocalRoot(x);
  else if constexpr (kIsSingle<V>)
    return refinedReciprocalRoot(splat<vf32>(x))[0];
#endif
  return 1 / squareRoot(x);
}

// `rcp` and `rsqrt` of f64 with `.ftz` read and write only the upper word.
template <class V>
OFFLOAD_INLINE V roundToUpperWord(V x) {
  const auto rounded = x == x ? as<u64>(x) + 0x80000000 : as<u64>(canonicalNan<V>());
  return as<f64>(rounded & 0xffffffff00000000);
}

// The coefficients start with the constant one. Those below are least-squares fits.
template <class V, class... Rest>
OFFLOAD_INLINE V polynomial(V x, f32 first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat<V>(first);
  } else {
    return multiplyAdd(polynomial(x, rest...), x, splat<V>(first));
  }
}

// NaN stays.
template <class V>
OFFLOAD_INLINE V clampBetween(V x, f32 least, f32 most) {
  const V raised = least > x ? splat<V>(least) : x;
  return most < raised ? splat<V>(most) : raised;
}

// Adding this rounds a float to a whole number, and leaves that in the sum's low bits.
constexpr f32 kRounder = 0x1.8p23f;

template <class V>
OFFLOAD_INLINE V powerOfTwo(V x) {
  x = clampBetween(x, -254, 129);
  const V rounded = x + kRounder;
  const V power = polynomial(x - (rounded - kRounder), 1, 0.693147182f, 0.240226477f, 0.0555032901f,
                             0.00961837359f, 0.00133998482f, 0.000153707064f);
  // Two factors reach both the subnormals and infinity. This is the sum of their exponent fields.
  const auto fields = as<u32>(rounded) - (as<u32>(kRounder) - 2 * 127);
  return power * as<f32>(fields >> 1 << 23) * as<f32>((fields + 1) >> 1 << 23);
}

template <class V>
OFFLOAD_INLINE V binaryLogarithm(V x) {
  constexpr f32 kInfinity = __builtin_inff();
  const auto bits = as<u32>(x < 0x1p-126f ? x * 0x1p24f : x);
  // This exponent leaves a factor between the roots of 1/2 and of 2.
  const auto exponent = as<s32>(bits - as<u32>(0.707106781f)) >> 23;
  const V t = as<f32>(bits - (as<u32>(exponent) << 23)) - 1;
  const V slope =
      polynomial(t, 1.44269502f, -0.721347332f, 0.480910599f, -0.360704839f, 0.287918329f,
                 -0.238920346f, 0.215669870f, -0.207420990f, 0.126148388f);
  const V finite = multiplyAdd(t, slope, convert<f32>(x < 0x1p-126f ? exponent - 24 : exponent));
  const V ofPositive = x < kInfinity ? finite : x;
  return x > 0 ? ofPositive : x == 0 ? splat<V>(-kInfinity) : canonicalNan<V>();
}

// An angle less the nearest multiple of pi, and a sign bit that is set if the multiple is odd.
template <class V>
struct Reduced {
  V angle;
  Like<u32, V> flip;
};

template <class V>
OFFLOAD_INLINE Reduced<V> reduceAngle(V x) {
  const V rounded = multiplyAdd(x, splat<V>(0.318309886f), splat<V>(kRounder));
  const V multiple = rounded - kRounder;
  const V rough = multiplyAdd(multiple, splat<V>(-3.14159250f), x);
  const V angle = multiplyAdd(multiple, splat<V>(-1.50995799e-7f), rough);
  // An angle too large to reduce must still give a result between -1 and 1.
  return {clampBetween(angle, -1.57082f, 1.57082f), as<u32>(rounded) << 31};
}

template <class V>
OFFLOAD_INLINE V sine(V x) {
  const auto [angle, flip] = reduceAngle(x);
  const V ratio = polynomial(angle * angle, 1, -0.166666597f, 0.00833308417f, -0.000198108697f,
                             0.00000260844854f);
  return as<f32>(as<u32>(clampBetween(angle * ratio, -1, 1)) ^ flip);
}

template <class V>
OFFLOAD_INLINE V cosine(V x) {
  const auto [angle, flip] = reduceAngle(x);
  const V value =
      polynomial(angle * angle, 1, -0.499999315f, 0.0416639484f, -0.00138556561f, 0.0000231889899f);
  return as<f32>(as<u32>(value) ^ flip);
}

template <class V>
OFFLOAD_INLINE V hyperbolicTangent(V x) {
  constexpr f32 kTwiceLog2OfE = 2.88539008f;
  const V magnitude = magnitudeOf(x);
  const V nearZero = x * polynomial(x * x, 1, -1.0f / 3, 2.0f / 15);
  const V elsewhere = 1 - 2 / (powerOfTwo(magnitude * kTwiceLog2OfE) + 1);
  return magnitude < 0.125f ? nearZero : withSign(elsewhere, x);
}
