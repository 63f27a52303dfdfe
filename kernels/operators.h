// The operators of reduce, scan and reduceByKey: those that any kernel has, and one more.
#pragma once

#include <gpu-offload/operators.h>

#include "elements.h"

// These keep a Uint8ClampedArray's running total at 255, where a wider one could wrap.
template <class Op>
struct Clamping {
  __device__ unsigned operator()(unsigned a, unsigned b) const {
    return Uint8Clamped::store(Op{}(a, b));
  }
};
