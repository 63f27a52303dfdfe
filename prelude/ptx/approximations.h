// The `.approx` instructions. Each is within the error that PTX allows, but a GPU's bits may
// differ.
#pragma once

#include "floats.h"

// PTX defines this as a * (1 / b), in which a subnormal reciprocal is lost.
template <class V>
OFFLOAD_INLINE V divideRoughly(V a, V b) {
  return a / (magnitudeOf(b) > 0x1p126f ? b * 0x1p126f : b);
}

#if OFFLOAD_VECTOR_BYTES == 64
// The estimate has 14 good bits, and one step of Newton's method doubles them.
OFFLOAD_INLINE vf32 refinedReciprocalRoot(vf32 x) {
  const vf32 estimate = __builtin_ia32_rsqrt14ps512_mask(x, x, -1);
  const vf32 error = multiplyAdd(-(x * estimate), estimate, splat<vf32>(1));
  // At zero and infinity the estimate is exact, and the error is NaN.
  return error == error ? multiplyAdd(estimate * 0.5f, error, estimate) : estimate;
}
#elif OFFLOAD_VECTOR_BYTES == 32
// This estimate takes subnormals for zero. It has 11 good bits, so the step needs a second term.
OFFLOAD_INLINE vf32 refinedReciprocalRoot(vf32 x) {
  const vf32 one = splat<vf32>(1);
  const vf32 scale = x < 0x1p-126f ? splat<vf32>(0x1p12f) : one;
  const vf32 normal = x * scale * scale;
  const vf32 estimate = __builtin_ia32_rsqrtps256(normal);
  const vf32 error = multiplyAdd(-(normal * estimate), estimate, one);
  const vf32 series = multiplyAdd(error, splat<vf32>(0.375f), splat<vf32>(0.5f));
  return (error == error ? multiplyAdd(estimate * error, series, estimate) : estimate) * scale;
}
#endif

template <class V>
OFFLOAD_INLINE V reciprocalRoot(V x) {
#if OFFLOAD_VECTOR_BYTES > 16
  if constexpr (kIsSingle<V> && Shape<V>::kIsVector)
    return refinedReciprocalRoot(x);
  else if constexpr (kIsSingle<V>)
    return refinedReciprocalRoot(splat<vf32>(x))[0];
#endif
  return 1 / squareRoot(x);
}
