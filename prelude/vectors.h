// CUDA's vector types, with the alignment that they have on a GPU.
#pragma once

#include "core.h"

#define OFFLOAD_VECTORS(stem, T)                                                          \
  struct stem##1 {                                                                        \
    T x;                                                                                  \
  };                                                                                      \
  struct alignas(2 * sizeof(T)) stem##2 {                                                 \
    T x, y;                                                                               \
  };                                                                                      \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) stem##4 {                            \
    T x, y, z, w;                                                                         \
  };                                                                                      \
  OFFLOAD_AT_CALLER constexpr stem##1 make_##stem##1(T x) { return {x}; }                 \
  constexpr stem##2 make_##stem##2(T x, T y) { return {x, y}; }                           \
  OFFLOAD_AT_CALLER constexpr stem##3 make_##stem##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr stem##4 make_##stem##4(T x, T y, T z, T w) { return {x, y, z, w}; }

#define OFFLOAD_ALL_VECTORS(stem, T) \
  struct stem##3 {                   \
    T x, y, z;                       \
  };                                 \
  OFFLOAD_VECTORS(stem, T)

OFFLOAD_ALL_VECTORS(char, signed char)
OFFLOAD_ALL_VECTORS(uchar, unsigned char)
OFFLOAD_ALL_VECTORS(short, short)
OFFLOAD_ALL_VECTORS(ushort, unsigned short)
OFFLOAD_ALL_VECTORS(int, int)
OFFLOAD_VECTORS(uint, unsigned)
OFFLOAD_ALL_VECTORS(long, long)
OFFLOAD_ALL_VECTORS(ulong, unsigned long)
OFFLOAD_ALL_VECTORS(longlong, long long)
OFFLOAD_ALL_VECTORS(ulonglong, unsigned long long)
OFFLOAD_ALL_VECTORS(float, float)
OFFLOAD_ALL_VECTORS(double, double)
