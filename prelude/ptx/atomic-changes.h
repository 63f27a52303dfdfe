// What each atomic operation makes of the value in memory. `Bits` is the integer that holds it.
#pragma once

#include "operands.h"
#include "small-floats.h"

namespace atomics {

template <class T>
struct Change {
  using Bits = T;
  static constexpr bool kIsSum = false;
  static constexpr bool kCompares = false;
};

#define OFFLOAD_CHANGE(Name, changed)                    \
  template <class T>                                     \
  struct Name : Change<T> {                              \
    static T apply(T old, T value) { return (changed); } \
  };

OFFLOAD_CHANGE(And, old& value)
OFFLOAD_CHANGE(Or, old | value)
OFFLOAD_CHANGE(Xor, old ^ value)
OFFLOAD_CHANGE(Min, value < old ? value : old)
OFFLOAD_CHANGE(Max, value > old ? value : old)
OFFLOAD_CHANGE(Increment, old >= value ? 0 : old + 1)
OFFLOAD_CHANGE(Decrement, old == 0 || old > value ? value : old - 1)
OFFLOAD_CHANGE(Exchange, (static_cast<void>(old), value))

template <class T>
struct Add : Change<T> {
  static constexpr bool kIsSum = true;
  static T apply(T old, T value) { return old + value; }
};

template <class T>
struct CompareAndSwap : Change<T> {
  static constexpr bool kCompares = true;
  static T apply(T old, T expected, T value) { return old == expected ? value : old; }
};

template <class Float, class T>
struct AddFloat : Change<T> {
  static T apply(T old, T value) { return as<T>(as<Float>(old) + as<Float>(value)); }
};

// A GPU's sum of floats flushes subnormals to zero in global memory, but not in shared memory.
struct AddFlushingInGlobal : Change<u32> {
  static u32 apply(u32 old, u32 value) {
    return as<u32>(flush(flush(as<f32>(old)) + flush(as<f32>(value))));
  }
};

// Changes each f16 or bf16 in a T. An f32 has enough bits that rounding twice does no harm.
template <class Format, class T, f32 (*kCombine)(f32, f32)>
struct OnHalves : Change<T> {
  static u32 half(u32 old, u32 value) {
    return narrow<Format, kNearest, false>(kCombine(widen<Format>(old), widen<Format>(value)));
  }
  static T apply(T old, T value) {
    return half(old, value) | (sizeof(T) > 2 ? half(old >> 16, value >> 16) << 16 : 0);
  }
};

OFFLOAD_INLINE f32 sum(f32 a, f32 b) { return a + b; }

template <class C>
struct InShared : C {};
template <>
struct InShared<AddFlushingInGlobal> : AddFloat<f32, u32> {};

}  // namespace atomics
