// What a signal handler is told on macOS, and how it leaves.
#pragma once

#include <pthread.h>
#include <sys/ucontext.h>

#include <csignal>
#include <cstdint>

#include "../prelude/abi.h"
#include "platform/division.h"

namespace offload::platform {

// macOS gives most sent signals the code of a fault. So one that reaches a thread while it runs a
// kernel is taken for that kernel's.
inline bool wasSent(const siginfo_t& info) { return info.si_code >= SI_USER; }

#ifdef __x86_64__

inline uintptr_t stackPointer(const ucontext_t& context) { return context.uc_mcontext->__ss.__rsp; }

inline Division<uint64_t> divisionIn(ucontext_t& context) {
  auto& registers = context.uc_mcontext->__ss;
  return {registers.__rip, registers.__rax, registers.__rdx};
}

inline void goOnAt(ucontext_t& context, void (*function)(), uintptr_t stack) {
  context.uc_mcontext->__ss.__rip = reinterpret_cast<uintptr_t>(function);
  context.uc_mcontext->__ss.__rsp = stack - sizeof(void*);  // as after a call
}

#else

inline uintptr_t stackPointer(const ucontext_t& context) {
  return __darwin_arm_thread_state64_get_sp(context.uc_mcontext->__ss);
}

inline void goOnAt(ucontext_t& context, void (*function)(), uintptr_t stack) {
  __darwin_arm_thread_state64_set_pc_fptr(context.uc_mcontext->__ss, function);
  __darwin_arm_thread_state64_set_sp(context.uc_mcontext->__ss, stack);
}

#endif

// Apple's compiler probes a large frame before it moves the stack pointer. On a fiber the probe
// faults up to a whole stack further down. On the thread's own stack it reads just past the end.
inline bool isEndOfStack(uintptr_t address, const ucontext_t& context) {
  constexpr uintptr_t kReach = uintptr_t{64} << 10;
  const auto top = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(pthread_self()));
  const uintptr_t end = top - pthread_get_stacksize_np(pthread_self());
  return stackPointer(context) + kReach - address < 2 * kReach + offload_abi::kFiberStackBytes ||
         end - address <= 4096;
}

// After _longjmp, the system would take the thread to be on the handler's stack still. longjmp
// would set the signal mask of every thread. So the handler returns, and the jump follows on the
// thread's own stack, well below the frame that holds `scope`.
inline void leaveHandler(ucontext_t& context, void (*jump)(), void* scope) {
  goOnAt(context, jump, (reinterpret_cast<uintptr_t>(scope) - 4096) / 16 * 16);
}

}  // namespace offload::platform
