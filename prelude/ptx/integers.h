// Integer arithmetic that takes more than an operator. Nothing here traps or overflows.
#pragma once

#include "vectors.h"

template <class V>
constexpr bool kIsSigned = ElementOf<V>(-1) < 0;

// The upper half of the whole product.
template <class V>
OFFLOAD_INLINE V multiplyHigh(V a, V b) {
  using T = ElementOf<V>;
  if constexpr (sizeof(T) == 8) {
    return static_cast<unsigned __int128>(a) * static_cast<unsigned __int128>(b) >> 64;
  } else if constexpr (!Shape<V>::kIsVector) {
    return static_cast<u64>(a) * static_cast<u64>(b) >> 32;
  } else if constexpr (kIsSigned<V>) {
    const vu32 excess = as<u32>((a >> 31) & b) + as<u32>((b >> 31) & a);
    return as<s32>(multiplyHigh(as<u32>(a), as<u32>(b)) - excess);
  } else {
    // The even lanes and the odd ones each fill a vector with their products.
    const auto product = [](hu64 x, hu64 y) {
#if !defined(__clang__) && OFFLOAD_VECTOR_BYTES == 64
      return hu64(__builtin_ia32_pmuludq512_mask(vs32(x), vs32(y), hs64{}, -1));
#elif !defined(__clang__) && OFFLOAD_VECTOR_BYTES == 32
      return hu64(__builtin_ia32_pmuludq256(vs32(x), vs32(y)));
#else
      return (x & 0xffffffff) * (y & 0xffffffff);
#endif
    };
    const hu64 odd = product(hu64(a) >> 32, hu64(b) >> 32);
    return V(product(hu64(a), hu64(b)) >> 32 | (odd & 0xffffffff00000000));
  }
}

// Divides by a number other than 0, 1 and -1. No processor divides vectors of integers, but a
// quotient of 32-bit values is never so near a whole number that f64 would round it up to that.
template <class V>
OFFLOAD_INLINE V plainQuotient(V a, V b) {
  if constexpr (!Shape<V>::kIsVector) {
    return a / b;
  } else if constexpr (kIsSigned<V>) {
    return convert<s32>(convert<f64>(a) / convert<f64>(b));
  } else {
    const auto dividend = convert<f64>(as<s32>(a ^ 0x80000000)) + 0x1p31;
    const auto divisor = convert<f64>(as<s32>(b ^ 0x80000000)) + 0x1p31;
    return as<u32>(convert<s32>(dividend / divisor));
  }
}

// PTX leaves a division by zero open. It gives all ones here.
template <class V>
OFFLOAD_INLINE V quotient(V a, V b) {
  const auto toUnsigned = [](V value) {
    if constexpr (sizeof(ElementOf<V>) == 8)
      return as<u64>(value);
    else
      return as<u32>(value);
  };
  const V byUnit = b == 0 ? ~V{} : as<ElementOf<V>>(toUnsigned(a) * toUnsigned(b));
  const auto isPlain = kIsSigned<V> ? toUnsigned(b) + 1 > 2 : toUnsigned(b) > 1;
  const V plain = plainQuotient(a, isPlain ? b : splat<V>(2));
  return isPlain ? plain : byUnit;
}

// These two take s32. A result that overflows has the wrong sign, and `a` has the right one.
template <class V>
OFFLOAD_INLINE V addSaturating(V a, V b) {
  const V sum = as<s32>(as<u32>(a) + as<u32>(b));
  return ((sum ^ a) & (sum ^ b)) < 0 ? (a >> 31) ^ 0x7fffffff : sum;
}

template <class V>
OFFLOAD_INLINE V subtractSaturating(V a, V b) {
  const V difference = as<s32>(as<u32>(a) - as<u32>(b));
  return ((difference ^ a) & (a ^ b)) < 0 ? (a >> 31) ^ 0x7fffffff : difference;
}
