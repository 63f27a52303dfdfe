// Operations on the bits of u32 values.
#pragma once

#include "vectors.h"

template <class V>
OFFLOAD_INLINE V countOnes(V x) {
  if constexpr (Shape<V>::kIsVector) {
    const V pairs = x - (x >> 1 & 0x55555555);
    const V nibbles = (pairs & 0x33333333) + (pairs >> 2 & 0x33333333);
    return ((nibbles + (nibbles >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
  } else {
    return __builtin_popcount(x);
  }
}

template <class V>
OFFLOAD_INLINE V countLeadingZeros(V x) {
  if constexpr (Shape<V>::kIsVector) {
    // A float's exponent gives the top bit's place. With the next bit clear, it cannot round up.
    const V zeros = 158 - (as<u32>(convert<f32>(as<s32>(x & ~(x >> 1)))) >> 23);
    return as<s32>(x) < 0 ? V{} : zeros < 32 ? zeros : splat<V>(32);
  } else {
    return x == 0 ? 32 : __builtin_clz(x);
  }
}

template <class V>
OFFLOAD_INLINE V reverseBits(V x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
  return x << 16 | x >> 16;
}

// The place of the nth one from `base`, counting down if n is negative. With none it gives all
// ones.
OFFLOAD_OUTLINE u32 findNthOne(u32 mask, u32 base, s32 n) {
  if (n == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
  const s32 step = n > 0 ? 1 : -1;
  for (u32 place = base; place < 32; place += step) {
    if (mask >> place & 1) n -= step;
    if (n == 0) return place;
  }
  return ~0u;
}

// These shift 64 bits, and keep the half toward which the bits move.
template <bool kClamps, class V>
OFFLOAD_INLINE V funnelLeft(V low, V high, V amount) {
  const V shifted = high << (amount & 31) | low >> 1 >> (~amount & 31);
  if constexpr (kClamps) return amount > 31 ? low : shifted;
  return shifted;
}

template <bool kClamps, class V>
OFFLOAD_INLINE V funnelRight(V low, V high, V amount) {
  const V shifted = low >> (amount & 31) | high << 1 << (~amount & 31);
  if constexpr (kClamps) return amount > 31 ? high : shifted;
  return shifted;
}

// The selector's low three bits pick one of eight bytes. Its fourth asks for that byte's sign.
template <class V>
OFFLOAD_INLINE V pickByte(V low, V high, V selector) {
  const V atTop = ((selector & 4) == 0 ? low : high) << (~selector << 3 & 24);
  return ((selector & 8) == 0 ? atTop : as<u32>(as<s32>(atTop) >> 31)) >> 24;
}

template <class V>
OFFLOAD_INLINE V permuteBytes(V low, V high, V selectors) {
  return pickByte(low, high, selectors) | pickByte(low, high, selectors >> 4) << 8 |
         pickByte(low, high, selectors >> 8) << 16 | pickByte(low, high, selectors >> 12) << 24;
}
