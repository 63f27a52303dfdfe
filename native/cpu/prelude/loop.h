// The paths for kernels whose threads never wait for each other: inlined in a loop over threads.
#pragma once

#include "core.h"

namespace __offload {

// An unsigned index might wrap, which keeps g++ from vectorising. So this counts the index that
// kernels compute, as an int, and splits the one row in which that would overflow.
template <auto kernel, bool tracked, class... Parameters>
OFFLOAD_INLINE void runRow(unsigned base, unsigned start, unsigned left,
                           const Parameters&... arguments) {
  do {
    const unsigned room = 0x7fffffffU - start;
    const int count = room < left ? room + 1 : left;
    for (int step = 0; step < count; step++) {
      threadIdx.x = unsigned(int(start) + step) - base;
      if constexpr (tracked) asm volatile("" ::: "memory");
      kernel(arguments...);
      if constexpr (tracked) asm volatile("" ::: "memory");
    }
    start += count;
    left -= count;
  } while (__builtin_expect(left != 0, false));
}

OFFLOAD_STATE unsigned guardFailed;

template <bool isLast>
OFFLOAD_INLINE bool passes(bool condition) {
  if (guards != Guards::OnlyTested) return guards == Guards::Skipped || condition;
  guardFailed |= !condition;
  return !isLast;
}

template <auto kernel, class... Parameters>
OFFLOAD_INLINE void runGuardedRow(unsigned base, unsigned start, unsigned count,
                                  const Parameters&... arguments) {
  guardFailed = false;
  guards = Guards::OnlyTested;
  runRow<kernel, false>(base, start, count, arguments...);
  if (guardFailed) {
    guards = Guards::Obeyed;
    runRow<kernel, false>(base, start, count, arguments...);
  } else {
    guards = Guards::Skipped;
    runRow<kernel, false>(base, start, count, arguments...);
  }
}

template <auto eachRow, class... Parameters>
OFFLOAD_INLINE void runBlocks(Work& work, const Parameters&... arguments) {
  const offload_abi::Index first = work.firstThread;
  const offload_abi::Index end = work.endThread;
  for (Blocks blocks(work); blocks.advance();) {
    const unsigned base = blockIdx.x * blockDim.x;
    for (unsigned z = first.z; z < end.z; z++) {
      threadIdx.z = z;
      for (unsigned y = first.y; y < end.y; y++) {
        threadIdx.y = y;
        eachRow(base, base + first.x, end.x - first.x, arguments...);
      }
    }
  }
}

// Several threads may run at once, so after a fault the addon runs the block again, one by one.
template <auto kernel, class... Parameters>
struct Loop {
  static constexpr bool kUsesFibers = false;
  static constexpr offload_abi::Index (*kCurrentThread)() = nullptr;

  OFFLOAD_INLINE Loop(Work& work, Parameters... arguments) {
    runBlocks<runRow<kernel, false, Parameters...>>(work, arguments...);
  }
};

// For a kernel whose guards were rewritten to call passes(). A row is first only tested against
// them, and if every thread passes, it runs as if they were not there.
template <auto kernel, class... Parameters>
struct GuardedLoop {
  static constexpr bool kUsesFibers = false;
  static constexpr offload_abi::Index (*kCurrentThread)() = nullptr;

  OFFLOAD_INLINE GuardedLoop(Work& work, Parameters... arguments) {
    runBlocks<runGuardedRow<kernel, Parameters...>>(work, arguments...);
  }
};

inline offload_abi::Index trackedThread() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }

// For kernels with atomics or output, which would not do the same again. Nor do they vectorise.
template <auto kernel, class... Parameters>
struct TrackedLoop {
  static constexpr bool kUsesFibers = false;
  static constexpr auto kCurrentThread = trackedThread;

  OFFLOAD_INLINE TrackedLoop(Work& work, Parameters... arguments) {
    runBlocks<runRow<kernel, true, Parameters...>>(work, arguments...);
  }
};

OFFLOAD_STATE uint64_t currentRound;
OFFLOAD_STATE unsigned needsAnotherRound;

// What a loop `for (T i = first; i < limit; i += stride) body` does in the current round.
template <class T, class Limit, class Stride, class Body>
OFFLOAD_INLINE void runRound(T first, Limit limit, Stride stride, const Body& body) {
  static_assert(T(1) / 2 == 0 && Stride(1) / 2 == 0, "Only whole numbers add up exactly.");
  const T index = first + T(currentRound * stride);
  const bool isInside = (first < limit) & (index < limit);
  needsAnotherRound |= isInside & (T(index + stride) < limit);
  if (isInside) body(index);
}

// For a kernel that is one grid-stride loop, rewritten to call runRound. All threads take their
// first step, then their second, so that memory is walked in order and the steps vectorise.
template <auto kernel, class... Parameters>
struct Rounds {
  static constexpr bool kUsesFibers = false;
  static constexpr offload_abi::Index (*kCurrentThread)() = nullptr;

  OFFLOAD_INLINE Rounds(Work& work, Parameters... arguments) {
    currentRound = 0;
    do {
      needsAnotherRound = false;
      runBlocks<runRow<kernel, false, Parameters...>>(work, arguments...);
      currentRound++;
    } while (needsAnotherRound);
  }
};

}  // namespace __offload
