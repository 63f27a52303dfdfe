// The path for kernels whose threads never wait for each other: inlined in a loop over threads.
#pragma once

#include "core.h"

namespace __offload {

template <auto kernel, class... Parameters>
struct Loop {
  OFFLOAD_INLINE Loop(Work& work, Parameters... arguments) {
    const offload_abi::Index first = work.firstThread;
    const offload_abi::Index end = work.endThread;
    for (Blocks blocks(work); blocks.advance();) {
      const unsigned base = blockIdx.x * blockDim.x;
      for (unsigned z = first.z; z < end.z; z++) {
        threadIdx.z = z;
        for (unsigned y = first.y; y < end.y; y++) {
          threadIdx.y = y;
          runRow(base, base + first.x, end.x - first.x, arguments...);
        }
      }
    }
  }

  // An unsigned index might wrap, which keeps g++ from vectorising. So this counts the index that
  // kernels compute, as an int, and splits the one row in which that would overflow.
  static OFFLOAD_INLINE void runRow(unsigned base, unsigned start, unsigned left,
                                    const Parameters&... arguments) {
    do {
      const unsigned room = 0x7fffffffU - start;
      const int count = room < left ? room + 1 : left;
      for (int step = 0; step < count; step++) {
        threadIdx.x = unsigned(int(start) + step) - base;
        kernel(arguments...);
      }
      start += count;
      left -= count;
    } while (__builtin_expect(left != 0, false));
  }
};

}  // namespace __offload
