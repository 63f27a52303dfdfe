// Tells the checker which thread runs, and how it synchronises with the others.
#pragma once

#include "check-abi.h"
#include "core.h"
#include "thread-finder.h"

OFFLOAD_EXPORT const bool offload_is_checked = true;

namespace __offload {

using offload_abi::Word;
using offload_abi::check::Access;
using offload_abi::check::Array;
using offload_abi::check::Checker;
using offload_abi::check::Kind;
using offload_abi::check::Read;
using offload_abi::check::Scope;

// shared-layout.ts defines these. The prelude's variables lie between the first and the window.
#define OFFLOAD_LAID_OUT extern "C" __attribute__((visibility("hidden"))) __thread
OFFLOAD_LAID_OUT char __offload_state[], __offload_window[], __offload_window_end[];
// Each start is at first an offset in the window.
OFFLOAD_LAID_OUT Array __offload_arrays[];
OFFLOAD_LAID_OUT unsigned __offload_array_count;

struct ListedArray;

struct CheckedThread {
  Checker* checker;  // null unless the kernel's own code runs
  Word stackTop;
  const ListedArray* locals;  // the innermost of local-arrays.h
  unsigned number;
};

struct alignas(64) Checking {
  CheckedThread thread;
  Word stateStart, stateBytes;
  Word window, windowBytes;  // the static shared variables
  // An object that is about to be used, and lacks the alignment of its type. Else that is 0.
  Word misaligned, alignment;
  // The last struct that was written, and where.
  Word structAddress, structPlace;
  Access postponed;  // see checked-accesses.h. It has no bytes if there is none.
  unsigned barriersPassed;
  unsigned atWarpBarrier[offload_abi::kMaxThreadsPerBlock / offload_abi::kWarpSize];
};
OFFLOAD_STATE Checking checking;

static ThreadFinder<Checking> checkingFinder;

OFFLOAD_UNSEEN() Checking& findCheckingSlowly() { return checking; }

OFFLOAD_INLINE Checking& findChecking() {
  Checking* const found = checkingFinder.find();
  return found != nullptr ? *found : findCheckingSlowly();
}

OFFLOAD_INLINE Word toAddress(const volatile void* pointer) {
  return reinterpret_cast<Word>(pointer);
}

OFFLOAD_INLINE unsigned siteOf(const void* place) {
  extern const char __ehdr_start[] asm("__ehdr_start") __attribute__((visibility("hidden")));
  return toAddress(place) - toAddress(__ehdr_start);
}

OFFLOAD_INLINE bool hasPostponed(const Checking& state) {
#ifdef OFFLOAD_LOCKSTEP
  return state.postponed.bytes != 0;
#else
  return false;
#endif
}

// The running thread's checker, once it has heard of all that the thread did.
OFFLOAD_INLINE Checker* checker(Checking& state = checking) {
  Checker* const result = state.thread.checker;
  if (hasPostponed(state)) {
    result->access(result, &state.postponed);
    state.postponed.bytes = 0;
  }
  return result;
}

inline void beginChecking(Work* given) {
  const Word window = toAddress(__offload_window);
  if (checking.stateStart == 0) {
    for (unsigned at = 0; at < __offload_array_count; at++) __offload_arrays[at].start += window;
    checking.stateStart = toAddress(__offload_state);
    checking.stateBytes = window - checking.stateStart;
    checking.window = window;
    checkingFinder.remember(checking);
    checking.windowBytes = toAddress(__offload_window_end) - window;
  }
  // A fault may have left these set.
  checking.thread.checker = nullptr;
  checking.alignment = checking.postponed.bytes = 0;
  given->checker->declareShared(given->checker, window, checking.windowBytes, __offload_arrays,
                                __offload_array_count);
}

OFFLOAD_UNSEEN() void beginThread(const void* stackTop) {
  const unsigned number = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  checking.thread = {work->checker, toAddress(stackTop), nullptr, number};
  asm volatile("" ::: "memory");
}

// This lives while other threads run. It copies each member by itself, since g++ would copy the
// whole through a wide vector register, which slows the checker's own code on Intel's processors.
class Pause {
 public:
  OFFLOAD_INLINE Pause() { state_.thread.checker = nullptr; }

  OFFLOAD_INLINE ~Pause() {
    CheckedThread& thread = state_.thread;
    thread.checker = checker_, thread.stackTop = stackTop_;
    thread.locals = locals_, thread.number = number_;
  }

 private:
  Checking& state_ = findChecking();
  Checker* checker_ = checker(state_);
  Word stackTop_ = state_.thread.stackTop;
  const ListedArray* locals_ = state_.thread.locals;
  unsigned number_ = state_.thread.number;
};

OFFLOAD_UNSEEN() void endThread() {
  asm volatile("" ::: "memory");
  Checking& state = findChecking();
  checker(state);
  state.thread.checker = nullptr;
  state.alignment = 0;
}

// The kernel is inlined here as it is in an unchecked path, so that it fuses the same
// multiply-adds. g++ also calls no hook for a struct that is passed to a function, unless it
// inlines that.
template <auto kernel, bool isOptimised, class... Parameters>
__attribute__((flatten, noinline)) void runKernel(const void* stackTop, Parameters... arguments) {
  beginThread(stackTop);
  if constexpr (isOptimised) {
    kernel(arguments...);
  } else {
    auto unknown = kernel;
    asm volatile("" : "+r"(unknown));
    unknown(arguments...);
  }
  endThread();
}

// All that the thread keeps on its stack lies below where this function's frame starts.
template <auto kernel, bool isOptimised, class... Parameters>
OFFLOAD_UNSEEN()
void runCheckedThread(Parameters... arguments) {
  runKernel<kernel, isOptimised, Parameters...>(__builtin_dwarf_cfa(), arguments...);
}

// Makes a checked path of a plain one.
template <template <auto, class...> class Plain, bool isOptimised>
struct Checked {
  template <auto kernel, class... Parameters>
  using Path = Plain<&runCheckedThread<kernel, isOptimised, Parameters...>, Parameters...>;
};

// This lives while a thread waits. The first thread to go on tells of the barrier for all.
class AtBarrier {
 public:
  OFFLOAD_INLINE explicit AtBarrier(const void* place) : passed_(state_.barriersPassed) {
    checker(state_)->arrive(state_.thread.checker, siteOf(place), state_.thread.number);
  }

  OFFLOAD_INLINE ~AtBarrier() {
    if (state_.barriersPassed != passed_) return;
    state_.barriersPassed++;
    checker(state_)->passBarrier(state_.thread.checker);
  }

 private:
  Checking& state_ = findChecking();
  unsigned passed_;
};

// The same for the lanes of a mask.
class AtWarpBarrier {
 public:
  OFFLOAD_INLINE explicit AtWarpBarrier(unsigned mask) : mask_(mask) { waiting() |= ownBit(); }

  OFFLOAD_INLINE ~AtWarpBarrier() {
    if ((waiting() & ownBit()) == 0) return;
    waiting() &= ~mask_;
    checker()->passWarpBarrier(checking.thread.checker, checking.thread.number & -warpSize, mask_);
  }

 private:
  static OFFLOAD_INLINE unsigned ownBit() { return 1U << checking.thread.number % warpSize; }
  static OFFLOAD_INLINE unsigned& waiting() {
    return checking.atWarpBarrier[checking.thread.number / warpSize];
  }

  unsigned mask_;
};

inline void checkFence(Scope scope) {
  checker()->fence(checking.thread.checker, checking.thread.number, 1, scope);
}

}  // namespace __offload
