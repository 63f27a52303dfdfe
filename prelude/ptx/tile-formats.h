// How products read and write the elements of each type. A register holds kRun of them. `element`
// gives one of those as a float or an integer, and `sum` adds C to a product and gives D's bits.
#pragma once

#include "small-floats.h"

namespace products {

template <class Format>
struct Packed {
  using Values = vf32;
  static constexpr int kBits = Format::kSignPlace + 1;
  static constexpr int kRun = 32 / kBits;

  template <class V>
  OFFLOAD_INLINE Like<f32, V> element(V word, int index) {
    return widen<Format>(word >> index * kBits);
  }

  template <class V>
  OFFLOAD_INLINE Like<u32, V> sum(V product, V addend) {
    return narrow<Format, kNearest, false>(product + addend);
  }
};

// A GPU ignores the bits that an f32 has and a tf32 lacks.
template <int kIgnoredBits>
struct Single {
  using Values = vf32;
  static constexpr int kRun = 1;

  template <class V>
  OFFLOAD_INLINE Like<f32, V> element(V word, int) {
    return as<f32>(word & ~0u << kIgnoredBits);
  }

  template <class V>
  OFFLOAD_INLINE Like<u32, V> sum(V product, V addend) {
    return as<u32>(product + addend);
  }
};

// T is s32 or u32, as the elements have a sign or not. No sum of products alone can overflow.
template <class T, int kBits>
struct Integer {
  using Values = vs32;
  static constexpr int kRun = 32 / kBits;

  OFFLOAD_INLINE vs32 element(vu32 word, int index) {
    return as<s32>(as<T>(word << (32 - kBits * (index + 1))) >> (32 - kBits));
  }

  OFFLOAD_INLINE vu32 sum(vs32 product, vs32 addend) { return as<u32>(product) + as<u32>(addend); }
};

struct Saturated : Integer<s32, 32> {
  OFFLOAD_INLINE vu32 sum(vs32 product, vs32 addend) {
    const vs32 wrapped = as<s32>(Integer::sum(product, addend));
    const vs32 limit = addend >> 31 ^ 0x7fffffff;
    return as<u32>(((wrapped ^ product) & (wrapped ^ addend)) < 0 ? limit : wrapped);
  }
};

}  // namespace products
