// What both versions of reduceByKey know of runs. It needs Key, Total and Operator.
#pragma once

#include "elements.h"

// Keys are equal as in a Map: every NaN is the same key, and so are 0 and -0.
__device__ inline bool keysDiffer(Key::Stored first, Key::Stored second) {
  const Key::Value a = Key::load(first), b = Key::load(second);
  return (a != b) & ((a == a) | (b == b));
}

// Sums up a stretch of elements: how many runs begin in it, and the total since the last of those
// beginnings, or since its own.
template <class Count>
struct Runs {
  Count begun;
  Total open;
};

// Joins neighbouring stretches. It is associative, so a plain scan with it is a segmented one.
struct JoinRuns {
  template <class Count>
  __device__ Runs<Count> operator()(Runs<Count> a, Runs<Count> b) const {
    return {a.begun + b.begun, b.begun > 0 ? b.open : Operator{}(a.open, b.open)};
  }
};
