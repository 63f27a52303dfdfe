// What the backend's prelude builds on, for a host build. It follows nvrtc/built-ins.h.
#pragma once

#define __builtin_trap() __stand_in_self->fault(719)
#define __builtin_amdgcn_s_sleep(...) usleep(1)
#define __builtin_amdgcn_fence(...) __threadfence()
#define __builtin_amdgcn_wave_barrier() __stand_in_meet(stand_in::Group::Warp)

// They can be stored and read as floats, but have no arithmetic.
struct __half {
  unsigned short bits;

  operator float() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = __builtin_ldexpf(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? __builtin_inff() : __builtin_nanf("");
    return bits >> 15 != 0 ? -size : size;
  }
};
struct alignas(4) __half2 {
  __half x, y;
};

#define __WITHOUT_MASK(name)                      \
  template <class T>                              \
  T name(T value, int by, int width = warpSize) { \
    return name##_sync(~0U, value, by, width);    \
  }
__WITHOUT_MASK(__shfl)
__WITHOUT_MASK(__shfl_up)
__WITHOUT_MASK(__shfl_down)
__WITHOUT_MASK(__shfl_xor)

inline unsigned long long __ballot(int vote) {
  // Lanes that are elsewhere have left other values in their slots.
  constexpr unsigned long long kYes = 0xba1107ba1107ba11;
  unsigned long long* slots = __stand_in_self->warpSlots;
  slots[__stand_in_lane()] = vote ? kYes : 0;
  __syncwarp();
  unsigned long long votes = 0;
  for (int lane = 0; lane < warpSize; lane++) votes |= (slots[lane] == kYes ? 1ULL : 0) << lane;
  __syncwarp();
  slots[__stand_in_lane()] = 0;
  return votes;
}
