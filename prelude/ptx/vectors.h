// The types of translated code, and functions that work alike on a scalar and on a vector. No file
// in this folder includes a system header. The module defines OFFLOAD_VECTOR_BYTES first.
#pragma once

#ifdef __OPTIMIZE__
constexpr bool kIsOptimised = true;
#define OFFLOAD_INLINE static inline __attribute__((always_inline))
#else
constexpr bool kIsOptimised = false;
// Whoever asks for -O0 wants a short compile, and inlining would add more than half to it.
#define OFFLOAD_INLINE static inline
#endif
#define OFFLOAD_OUTLINE static __attribute__((noinline, unused))
#define OFFLOAD_COLD static __attribute__((noinline, unused, cold))
#define OFFLOAD_UNROLL _Pragma("GCC unroll 4")
#define OFFLOAD_LIKELY(condition) __builtin_expect(!!(condition), 1)

using u8 = unsigned char;
using s8 = signed char;
using u16 = unsigned short;
using s16 = short;
using u32 = unsigned;
using s32 = int;
using u64 = unsigned long long;
using s64 = long long;
using f32 = float;
using f64 = double;

template <class T, int kLanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));
};
template <class T, int kLanes>
using Vector = typename VectorOf<T, kLanes>::Type;

// The lanes of 32 bits in one of the processor's vectors.
constexpr int kWidth = OFFLOAD_VECTOR_BYTES / 4;

// An operation on 32-bit values takes whole vectors of them.
using vu32 = Vector<u32, kWidth>;
using vs32 = Vector<s32, kWidth>;
using vf32 = Vector<f32, kWidth>;
// If any of its values has 64 bits, it takes half as many lanes.
using hu32 = Vector<u32, kWidth / 2>;
using hs32 = Vector<s32, kWidth / 2>;
using hf32 = Vector<f32, kWidth / 2>;
using hu64 = Vector<u64, kWidth / 2>;
using hs64 = Vector<s64, kWidth / 2>;
using hf64 = Vector<f64, kWidth / 2>;

// Drops a reference from a type, and does not promote a narrow one.
template <class T>
T byValue(T);

template <class V, class = void>
struct Shape {
  static constexpr bool kIsVector = false;
  using Element = V;
  template <class T>
  using Like = T;
};
template <class V>
struct Shape<V, decltype(void(V{}[0]))> {
  static constexpr bool kIsVector = true;
  using Element = decltype(byValue(V{}[0]));
  template <class T>
  using Like = Vector<T, sizeof(V) / sizeof(V{}[0])>;
};

// T for each lane of V, which may be a scalar.
template <class T, class V>
using Like = typename Shape<V>::template Like<T>;
template <class V>
using ElementOf = typename Shape<V>::Element;

// Converts each lane's value, as a cast does.
template <class T, class V>
OFFLOAD_INLINE Like<T, V> convert(V value) {
  if constexpr (!kIsOptimised && sizeof(Like<T, V>) > 64) {
    // At -O0, g++ 12 crashes on a conversion that fills two vectors of 64 bytes.
    Like<T, V> result;
    for (int lane = 0; lane < kWidth; lane++) result[lane] = value[lane];
    return result;
  } else if constexpr (Shape<V>::kIsVector) {
    return __builtin_convertvector(value, Like<T, V>);
  } else {
    return static_cast<T>(value);
  }
}

// Reads each lane's bits as a T of the same size.
template <class T, class V>
OFFLOAD_INLINE Like<T, V> as(V value) {
  return __builtin_bit_cast(Like<T, V>, value);
}

// Gives every lane the value. Subtracting, unlike adding, keeps a minus zero.
template <class V>
OFFLOAD_INLINE V splat(ElementOf<V> value) {
  return value - V{};
}

template <class V, class Amount>
OFFLOAD_INLINE V shiftLeft(V value, Amount amount) {
  constexpr ElementOf<V> kLast = 8 * sizeof(ElementOf<V>) - 1;
  const V by = convert<ElementOf<V>>(amount);
  return (by & ~kLast) == 0 ? value << (by & kLast) : V{};
}

template <class V, class Amount>
OFFLOAD_INLINE V shiftRight(V value, Amount amount) {
  constexpr ElementOf<V> kLast = 8 * sizeof(ElementOf<V>) - 1;
  const V by = convert<ElementOf<V>>(amount);
  return (by & ~kLast) == 0 ? value >> (by & kLast) : value >> kLast >> 1;
}
