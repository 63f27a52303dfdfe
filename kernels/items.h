// A few neighbouring elements, which one thread moves together.
#pragma once

// The alignment lets the compiler copy it with vector instructions, of up to 16 bytes each.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Items {
  T item[kCount];
};

// A subarray may start anywhere, and a misaligned vector access would fault.
template <class Vector>
__device__ inline bool isAligned(const void* address) {
  return reinterpret_cast<unsigned long long>(address) % alignof(Vector) == 0;
}
