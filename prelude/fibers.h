// The path for kernels whose threads wait for each other: each thread of a block is a fiber, and
// all of them share one OS thread. A fiber that stops says why, and jumps straight to the next.
#pragma once

#include "core.h"

namespace __offload {

using offload_abi::Fiber;
using offload_abi::Wait;
using offload_abi::Word;

// The portable switch passes no arguments, so a new fiber finds itself here.
OFFLOAD_STATE Fiber* arriving;

#ifdef OFFLOAD_PORTABLE_FIBERS

constexpr bool kPortableFibers = true;

OFFLOAD_INLINE Fiber* switchFibers(Fiber* from, Fiber* to) {
  arriving = to;
  work->host->switchPortably(from, to);
  return from;
}

#else

constexpr bool kPortableFibers = false;

// The asm clobbers every other register, so the compiler saves only what is live. The next fiber
// has usually stopped at this same instruction, and then no indirect jump is needed. Returns
// `from`.
OFFLOAD_INLINE Fiber* switchFibers(Fiber* from, Fiber* to) {
  asm volatile(
      "lea 1f(%%rip), %%rax\n\t"
      "mov %%rax, (%0)\n\t"
      "mov %%rsp, 8(%0)\n\t"
      "mov %%rbp, 16(%0)\n\t"
      "mov 8(%1), %%rsp\n\t"
      "mov 16(%1), %%rbp\n\t"
      "cmp %%rax, (%1)\n\t"
      "je 1f\n\t"
      "jmp *(%1)\n"
      "1:"
      : "+D"(from), "+S"(to)
      :
      : "memory", "cc", "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
        "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
        "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
#ifdef __AVX512F__
        "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",
        "k6", "k7",
#endif
#ifdef __APX_F__
        "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28",
        "r29", "r30", "r31",
#endif
        "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)");
  return to;
}

#endif

OFFLOAD_INLINE void resumeAs(Fiber* self) {
  if (self == nullptr) __builtin_unreachable();
  fiber = self;
  threadIdx.x = self->thread.x, threadIdx.y = self->thread.y, threadIdx.z = self->thread.z;
}

// A debugger follows one thread over a call, but not through a switch of stacks.
#ifdef OFFLOAD_DEBUG
#define OFFLOAD_SUSPEND __attribute__((noinline)) inline
#else
#define OFFLOAD_SUSPEND OFFLOAD_INLINE
#endif

// Lets the other threads run, until the scheduler finds that what this one waits for has happened.
OFFLOAD_UNSEEN(OFFLOAD_SUSPEND) Fiber* suspend(Wait wait, unsigned detail = 0) {
  OFFLOAD_IF_CHECKED(const Pause pause);
#ifdef OFFLOAD_LOCKSTEP
  const bool wasInLockstep = inLockstep;
  inLockstep = isAfterVolatile = false;
#endif
  Fiber* self = fiber;
  const Word word = Word(wait) << 32 | detail;
  if (self->wait != word) {
    self->wait = self->lanes->waits[self->lane] = word;
    self->lanes->changed = true;
  }
  __builtin_prefetch(self[offload_abi::kLookAhead].stack);
  self = switchFibers(self, self->next);
  resumeAs(self);
#ifdef OFFLOAD_LINES
  if (work->isDeadlocked) work->host->fail(work, nullptr);
#endif
#ifdef OFFLOAD_LOCKSTEP
  inLockstep = wasInLockstep;
#endif
  return self;
}

// Offers a value to a barrier or a warp function, and returns the scheduler's result for this lane.
OFFLOAD_UNSEEN(OFFLOAD_INLINE) Word combine(Wait wait, unsigned detail, Word offer) {
  fiber->lanes->offers[fiber->lane] = offer;
  const Fiber* self = suspend(wait, detail);
  return self->lanes->results[self->lane];
}

OFFLOAD_STATE unsigned iterations;

// This is not inlined, or the loop that calls it would keep its variables in memory.
__attribute__((noinline)) inline void yield() { suspend(Wait::Spin); }

// The calling loop may be waiting for another thread, so this lets the others run now and then.
OFFLOAD_INLINE void spin() {
  if (fiber == nullptr || __builtin_expect(++iterations < 32, true)) return;
  yield();
  iterations = 0;
}

#ifdef OFFLOAD_LOCKSTEP
inline void endIterationInLockstep();
inline unsigned reconverge(const void* place);
#endif

#if !defined(__clang__) && __GNUC__ < 9
#define __builtin_is_constant_evaluated() false
#endif

// yield-points.ts puts a call of this at the end of each iteration of a loop.
template <class = void>
OFFLOAD_INLINE constexpr void endIteration() {
  if (__builtin_is_constant_evaluated()) return;
#ifdef OFFLOAD_LOCKSTEP
  if (inLockstep) return endIterationInLockstep();
#endif
  spin();
}

OFFLOAD_STATE const void* threadBody;

// One fiber runs the same thread of every block. Only the x86-64 switch passes the arguments.
template <class Body>
OFFLOAD_UNINSTRUMENTED __attribute__((flatten, noinline)) void runThreads(Fiber*, Fiber* self) {
#if defined(OFFLOAD_LINES) && !defined(OFFLOAD_PORTABLE_FIBERS)
  asm volatile(".cfi_undefined rip");  // a backtrace ends here
#endif
  resumeAs(kPortableFibers ? arriving : self);
  for (;;) {
    (*static_cast<const Body*>(threadBody))();
    suspend(Wait::Exit);
  }
}

__attribute__((noinline)) inline void runFibers(Work& work, void (*entry)(), const void* body) {
  threadBody = body;
  Fiber* const scheduler = work.host->startFibers(&work, entry, kPortableFibers);
  for (Blocks blocks(work); blocks.advance();) {
    while (Fiber* first = work.host->nextFibers(&work)) {
      switchFibers(scheduler, first);
    }
  }
}

template <auto kernel, class... Parameters>
struct Fibers : PathDefaults {
  static constexpr bool kUsesFibers = true;
  static constexpr auto kCurrentThread = runningThread;

  OFFLOAD_INLINE Fibers(Work& work, Parameters... arguments) {
    const auto body = [=]() OFFLOAD_LAMBDA { kernel(arguments...); };
    runFibers(work, reinterpret_cast<void (*)()>(runThreads<decltype(body)>), &body);
  }
};

}  // namespace __offload

// The checker tells barriers apart by their addresses, so clang must not copy or merge the calls.
// If it optimised the function, it would find that it need not be convergent.
#if defined(OFFLOAD_CHECKED) && defined(__clang__)
#define OFFLOAD_BARRIER __attribute__((convergent, nomerge, optnone)) OFFLOAD_UNSEEN()
#else
#define OFFLOAD_BARRIER OFFLOAD_UNSEEN(OFFLOAD_INLINE)
#endif

OFFLOAD_BARRIER void __syncthreads() {
  OFFLOAD_IF_CHECKED(const __offload::AtBarrier barrier(OFFLOAD_PLACE));
  __offload::suspend(__offload::Wait::Barrier);
}
OFFLOAD_BARRIER int __syncthreads_count(int predicate) {
  OFFLOAD_IF_CHECKED(const __offload::AtBarrier barrier(OFFLOAD_PLACE));
  return __offload::combine(__offload::Wait::CountingBarrier, 0, predicate != 0);
}
OFFLOAD_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
OFFLOAD_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
OFFLOAD_INLINE void __nanosleep(unsigned) { __offload::suspend(__offload::Wait::Spin); }
