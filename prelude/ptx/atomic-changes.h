// What each atomic operation makes of the value in memory. `Bits` is the integer that holds it.
#pragma once

#include "operands.h"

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
  static u32 flush(u32 bits) { return bits & 0x7f800000 ? bits : bits & 0x80000000; }
  static u32 apply(u32 old, u32 value) {
    return flush(AddFloat<f32, u32>::apply(flush(old), flush(value)));
  }
};

template <class C>
struct InShared : C {};
template <>
struct InShared<AddFlushingInGlobal> : AddFloat<f32, u32> {};

}  // namespace atomics
