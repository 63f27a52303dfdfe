// Arithmetic that rounds other than to nearest. Each operation takes the nearest result, finds on
// which side of it the exact one lies, and steps to a neighbour if it must. The processor's own
// mode is never changed.
#pragma once

#include "floats.h"

// `error` has the sign of the exact result less `nearest`. If they are equal it is zero or NaN.
template <Rounding kRounding, class V>
OFFLOAD_INLINE V stepped(V nearest, V error) {
  const auto bits = bitsOf(nearest);
  const V outward = as<ElementOf<V>>(bitsOf(error) ^ signOf(nearest));
  const auto inner = outward < 0 ? bits - 1 : bits;
  const auto outer = outward > 0 ? bits + 1 : bits;
  if constexpr (kRounding == kTowardZero) return as<ElementOf<V>>(inner);
  if constexpr (kRounding == kToOdd) return as<ElementOf<V>>(inner | ((inner ^ outer) & 1));
  if constexpr (kRounding == kUp) return as<ElementOf<V>>(signOf(nearest) == 0 ? outer : inner);
  return as<ElementOf<V>>(signOf(nearest) == 0 ? inner : outer);
}

// What rounding took from a + b, exactly, as long as nothing overflows.
template <class V>
OFFLOAD_INLINE V errorOfSum(V a, V b, V sum) {
  const V ofB = sum - a;
  return (a - (sum - ofB)) + (b - ofB);
}

// Gives an f64 error as an f32, which is zero only if it was. No error here is below 2^-298.
template <class V>
OFFLOAD_INLINE auto singleError(V error) {
  return convert<f32>(error * 0x1p200);
}

// These give a number with the sign of a * b + c - d, where d is a * b + c to within a rounding.
// If an operand other than d is not finite, it is NaN.
template <class V>
OFFLOAD_INLINE V residual(V a, V b, V c, V d) {
  const auto product = convert<f64>(a) * convert<f64>(b);
  const auto sum = product + convert<f64>(c);
  return singleError(sum - convert<f64>(d) + errorOfSum(product, convert<f64>(c), sum));
}

OFFLOAD_OUTLINE vf32 residualOutOfLine(vf32 a, vf32 b, vf32 c, vf32 d) {
  return residual<vf32>(a, b, c, d);
}

// `expf` adds a small product to a large c. If c and d share an exponent, their difference is
// exact. If b and c are at least 1 as well, the residual cannot underflow, so f32 is enough.
OFFLOAD_INLINE vf32 residualOfMultiplyAdd(vf32 a, vf32 b, vf32 c, vf32 d) {
  const vu32 isSmall = as<u32>(magnitudeOf(b) < 1) | as<u32>(magnitudeOf(c) < 1);
  const hu64 objections = hu64((as<u32>(c) ^ as<u32>(d)) >> 23 | isSmall);
  u64 any = 0;
#pragma GCC unroll 8
  for (int i = 0; i < kWidth / 2; i++) any |= objections[i];
  return OFFLOAD_LIKELY(any == 0) ? multiplyAdd(a, b, c - d) : residualOutOfLine(a, b, c, d);
}

// There is no wider type, so this scales the terms to near 1 and sums them without loss.
OFFLOAD_OUTLINE f64 residual(f64 a, f64 b, f64 c, f64 d) {
  if (a - a != b - b || c - c != 0) return __builtin_nan("");
  if (__builtin_isinf(d)) return -d;
  if (a == 0 || b == 0) return c - d;
  int aExponent, bExponent, cExponent;
  a = __builtin_frexp(a, &aExponent);
  b = __builtin_frexp(b, &bExponent);
  c = __builtin_frexp(c, &cExponent);
  const int scale = aExponent + bExponent;
  const f64 product = a * b;
  // Of a term that is so much the smaller, only the sign counts.
  constexpr int kFar = 200;
  const int gap = cExponent - scale;
  if (c != 0 && gap > kFar) return product;
  f64 terms[] = {__builtin_fma(a, b, -product), product,
                 __builtin_ldexp(c, gap < -kFar ? -kFar : gap), __builtin_ldexp(-d, -scale)};
  // Afterwards the terms rise and share no bits, so the last that is not zero has the sum's sign.
  for (int next = 2; next < 4; next++) {
    for (int i = 0; i < next; i++) {
      const f64 sum = terms[i] + terms[next];
      terms[i] = errorOfSum(terms[i], terms[next], sum);
      terms[next] = sum;
    }
  }
  int last = 3;
  while (last > 0 && terms[last] == 0) last--;
  return terms[last];
}

// Unlike a minus sign, this is never folded into a multiply-add, which would change a zero's sign.
template <class V>
OFFLOAD_INLINE V opposite(V value) {
  return as<ElementOf<V>>(bitsOf(value) ^ bitsOf(-ElementOf<V>{}));
}

// A sum that cancels is minus zero when it is rounded down, so that is done as the mirror of up.
template <Rounding kRounding, class V>
OFFLOAD_INLINE V addRounded(V a, V b) {
  if constexpr (kRounding == kDown) {
    return opposite(addRounded<kUp>(-a, -b));
  } else {
    const V larger = magnitudeOf(a) < magnitudeOf(b) ? b : a;
    const V smaller = magnitudeOf(a) < magnitudeOf(b) ? a : b;
    const V sum = a + b;
    return stepped<kRounding>(sum, smaller - (sum - larger));
  }
}

template <Rounding kRounding, class V>
OFFLOAD_INLINE V subtractRounded(V a, V b) {
  return addRounded<kRounding>(a, -b);
}

template <Rounding kRounding, class V>
OFFLOAD_INLINE V multiplyAddRounded(V a, V b, V c) {
#if OFFLOAD_VECTOR_BYTES == 64
  // An AVX-512 instruction can name its own rounding.
  if constexpr (kRounding != kToOdd && sizeof(V) == 64) {
    constexpr int kMode = x86Rounding(kRounding) | kNoExceptions;
    return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, kMode);
  }
#endif
  if constexpr (kRounding == kDown) {
    return opposite(multiplyAddRounded<kUp>(-a, b, -c));
  } else {
    const V nearest = multiplyAdd(a, b, c);
    if constexpr (Shape<V>::kIsVector && kRounding != kToOdd) {
      return stepped<kRounding>(nearest, residualOfMultiplyAdd(a, b, c, nearest));
    }
    return stepped<kRounding>(nearest, residual(a, b, c, nearest));
  }
}

// Rounds to odd. The operands came from f16, so their product is exact.
template <class V>
OFFLOAD_INLINE V multiplyAddHalves(V a, V b, V c) {
  const V sum = a * b + c;
  return stepped<kToOdd>(sum, errorOfSum(a * b, c, sum));
}

template <Rounding kRounding, class V>
OFFLOAD_INLINE V multiplyRounded(V a, V b) {
  return stepped<kRounding>(a * b, residual(a, b, V{}, a * b));
}

template <Rounding kRounding, class V>
OFFLOAD_INLINE V divideRounded(V a, V b) {
  const V nearest = a / b;
  const V excess = residual(nearest, b, V{}, a);
  const V error = b < 0 ? excess : -excess;
  // An infinite quotient is exact unless it overflowed.
  const V ofInfinity = b == 0 ? V{} : (a - a) - nearest;
  return stepped<kRounding>(nearest, nearest - nearest == 0 ? error : ofInfinity);
}

template <Rounding kRounding, class V>
OFFLOAD_INLINE V squareRootRounded(V a) {
  const V nearest = squareRoot(a);
  return stepped<kRounding>(nearest, -residual(nearest, nearest, V{}, a));
}

// Converts an integer or an f64 to a Float.
template <class Float, Rounding kRounding, class V>
OFFLOAD_INLINE Like<Float, V> convertRounded(V value) {
  const auto nearest = convert<Float>(value);
  Like<f64, V> error;
  if constexpr (__is_same(ElementOf<V>, f64)) {
    // Even the least f64 must leave an error in f32.
    error = (value - convert<f64>(nearest)) * 0x1p800;
  } else if constexpr (sizeof(ElementOf<V>) == 8) {
    const V low = value & 0xffffffff;
    error = convert<f64>(value - low) - convert<f64>(nearest) + convert<f64>(low);
  } else {
    error = convert<f64>(value) - convert<f64>(nearest);
  }
  if constexpr (sizeof(Float) == 4) {
    return stepped<kRounding>(nearest, singleError(error));
  } else {
    return stepped<kRounding>(nearest, error);
  }
}
