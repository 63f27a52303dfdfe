// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011). It has no
// state: each counter gives four random words, so any thread can draw any part of a stream.
#pragma once

namespace offload {

namespace detail {

struct WideProduct {
  unsigned low, high;
};

__device__ inline WideProduct multiply(unsigned a, unsigned b) {
#if defined(__CUDACC_VER_MAJOR__) && !defined(__OFFLOAD_CXX__)
  // Given a product of 64 bits, NVIDIA's compiler would widen all the rounds.
  return {a * b, __umulhi(a, b)};
#else
  const unsigned long long product = (unsigned long long)a * b;
  return {unsigned(product), unsigned(product >> 32)};
#endif
}

}  // namespace detail

struct PhiloxWords {
  unsigned word[4];
};

// The four words for a counter of 128 bits, whose high half is `stream`.
__device__ inline PhiloxWords philox(unsigned long long seed, unsigned long long counter,
                                     unsigned long long stream = 0) {
  unsigned a = unsigned(counter), b = unsigned(counter >> 32);
  unsigned c = unsigned(stream), d = unsigned(stream >> 32);
  unsigned lowKey = unsigned(seed), highKey = unsigned(seed >> 32);
#pragma unroll
  for (int round = 0; round < 10; round++) {
    const detail::WideProduct fromA = detail::multiply(0xD2511F53, a);
    const detail::WideProduct fromC = detail::multiply(0xCD9E8D57, c);
    a = fromC.high ^ b ^ lowKey;
    b = fromC.low;
    c = fromA.high ^ d ^ highKey;
    d = fromA.low;
    lowKey += 0x9E3779B9;
    highKey += 0xBB67AE85;
  }
  return {{a, b, c, d}};
}

// These two are in [0, 1). They take only the bits that fit, so nothing rounds up to 1, and every
// device gives the same value.
__device__ inline float uniformFloat(unsigned word) { return float(int(word >> 8)) * 0x1p-24f; }

__device__ inline double uniformDouble(unsigned low, unsigned high) {
  const unsigned long long bits = (unsigned long long)high << 32 | low;
  return double((long long)(bits >> 11)) * 0x1p-53;
}

template <class Real>
struct NormalPair {
  Real first, second;
};

// Two independent standard normal values from two uniform ones, by the Box-Muller transform.
template <class Real>
__device__ inline NormalPair<Real> normalPair(Real u, Real v) {
  // 1 - u is never zero, so the logarithm is finite.
  const Real radius = sqrt(Real(-2) * log(Real(1) - u));
  const Real angle = Real(6.283185307179586) * v;
  return {radius * cos(angle), radius * sin(angle)};
}

}  // namespace offload
