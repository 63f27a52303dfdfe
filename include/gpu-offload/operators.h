// The usual operators for the reductions and scans of collectives.h.
#pragma once

namespace offload {

namespace detail {

// Only a float has two zeros, which compare equal.
template <class T>
__device__ inline bool hasMinusSign(T) {
  return false;
}
__device__ inline bool hasMinusSign(float value) { return copysignf(1, value) < 0; }
__device__ inline bool hasMinusSign(double value) { return copysign(1.0, value) < 0; }

}  // namespace detail

struct Sum {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Product {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a * b;
  }
};

// Min and Max follow JavaScript: a NaN wins, and -0 is less than 0. They use | and & so that they
// have no branch.
struct Min {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return (b < a) | (b != b) | ((b == a) & detail::hasMinusSign(b)) ? b : a;
  }
};

struct Max {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return (b > a) | (b != b) | ((b == a) & detail::hasMinusSign(a)) ? b : a;
  }
};

}  // namespace offload
