// The fortified longjmp refuses to leave a fiber's stack.
#undef _FORTIFY_SOURCE

#include "platform/traps.h"

#include <pthread.h>
#include <ucontext.h>
#include <unwind.h>

#include <array>
#include <csetjmp>
#include <csignal>

#include "platform/pages.h"

namespace offload::platform {
namespace {

constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
constexpr size_t kHandlerStackBytes = size_t{128} << 10;
// A fault this close to the stack pointer has hit the end of the stack.
constexpr uintptr_t kStackReach = uintptr_t{64} << 10;

struct TrapScope {
  std::jmp_buf exit;
  volatile Trap::Kind kind;
  volatile uintptr_t address;
  Backtrace* backtrace;
};

// This is not a thread_local, whose first use on a thread may allocate. The signal handler reads it
// on any thread, and must not allocate.
pthread_key_t currentScope;
std::array<struct sigaction, NSIG> earlierActions;

_Unwind_Reason_Code noteFrame(_Unwind_Context* frame, void* argument) {
  auto& backtrace = *static_cast<Backtrace*>(argument);
  int wasInterrupted = 0;
  const uintptr_t next = _Unwind_GetIPInfo(frame, &wasInterrupted);
  backtrace.addresses[backtrace.depth++] = wasInterrupted != 0 ? next : next - 1;
  return backtrace.depth < backtrace.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

[[noreturn]] void leave(Trap::Kind kind, uintptr_t address) {
  auto* scope = static_cast<TrapScope*>(pthread_getspecific(currentScope));
  // The unwinder may fault on a stack that the body has overwritten. The first trap then stands.
  if (scope->kind == Trap::Kind::None) {
    scope->kind = kind;
    scope->address = address;
    if (scope->backtrace != nullptr) {
      scope->backtrace->depth = 0;
      _Unwind_Backtrace(noteFrame, scope->backtrace);
    }
  }
  _longjmp(scope->exit, 1);  // NOLINT(cert-err52-cpp)
}

#if defined(__x86_64__)

uintptr_t stackPointer(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }

// The bytes of an instruction's operand: ModRM, then perhaps SIB and a displacement.
size_t operandLength(const uint8_t* code) {
  const unsigned mode = code[0] >> 6;
  if (mode == 3) return 1;
  const bool hasIndex = (code[0] & 7) == 4;
  const bool hasNoBase = mode == 0 && (code[hasIndex ? 1 : 0] & 7) == 5;
  const size_t displacement = mode == 2 || hasNoBase ? 4 : mode;
  return (hasIndex ? 2 : 1) + displacement;
}

bool skipDivision(ucontext_t& context) {
  auto& registers = context.uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* code = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
  bool isWide = false;
  bool isShort = false;
  for (; *code == 0x66 || *code == 0x64 || (*code & 0xf0) == 0x40; code++) {
    isShort |= *code == 0x66;
    isWide = (*code & 0xf8) == 0x48;
  }
  const bool isByte = *code == 0xf6;
  if (!isByte && *code != 0xf7) return false;
  for (const int result : {REG_RAX, isByte ? REG_RAX : REG_RDX}) {
    if (isByte || isShort) {
      registers[result] |= 0xffff;
    } else {
      registers[result] = isWide ? -1 : greg_t{0xffffffff};
    }
  }
  registers[REG_RIP] = reinterpret_cast<greg_t>(code + 1 + operandLength(code + 1));
  return true;
}

#elif defined(__aarch64__)

uintptr_t stackPointer(const ucontext_t& context) { return context.uc_mcontext.sp; }
bool skipDivision(ucontext_t& /*context*/) { return false; }

#else

uintptr_t stackPointer(const ucontext_t& /*context*/) { return UINTPTR_MAX / 2; }
bool skipDivision(ucontext_t& /*context*/) { return false; }

#endif

void passOn(int signal, siginfo_t* info, void* context) {
  const struct sigaction& earlier = earlierActions[signal];
  if (earlier.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
}

void handle(int signal, siginfo_t* info, void* context) {
  const bool wasSent = info->si_code <= 0;
  if (wasSent || pthread_getspecific(currentScope) == nullptr) {
    passOn(signal, info, context);
    return;
  }
  auto& registers = *static_cast<ucontext_t*>(context);
  if (signal == SIGFPE && info->si_code == FPE_INTDIV && skipDivision(registers)) return;
  // A later handler that passes signals on to this one may have blocked them, and never returns.
  pthread_sigmask(SIG_SETMASK, &registers.uc_sigmask, nullptr);
  if (signal == SIGFPE) leave(Trap::Kind::Arithmetic, 0);
  if (signal != SIGSEGV && signal != SIGBUS) leave(Trap::Kind::BadInstruction, 0);
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  const bool nearStack = address - stackPointer(registers) + kStackReach < 2 * kStackReach;
  leave(nearStack ? Trap::Kind::StackOverflow : Trap::Kind::BadAddress, address);
}

bool installHandlers() {
  pthread_key_create(&currentScope, nullptr);
  struct sigaction action {};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : kSignals) {
    // The old action is read first, since another thread may enter the handler as soon as it is
    // installed.
    sigaction(signal, nullptr, &earlierActions[signal]);
    sigaction(signal, &action, nullptr);
  }
  return true;
}

// A separate stack for the signal handler, since the thread's own stack may be what has overflowed.
class HandlerStack {
 public:
  HandlerStack() : pages_(kHandlerStackBytes) {
    [[maybe_unused]] static const bool installed = installHandlers();
    stack_t stack{};
    stack.ss_sp = pages_.start();
    stack.ss_size = kHandlerStackBytes;
    sigaltstack(&stack, &earlier_);
  }
  ~HandlerStack() { sigaltstack(&earlier_, nullptr); }
  HandlerStack(const HandlerStack&) = delete;
  HandlerStack& operator=(const HandlerStack&) = delete;

 private:
  GuardedPages pages_;
  stack_t earlier_{};
};

}  // namespace

Trap runTrapping(void (*body)(void*), void* argument, Backtrace* backtrace) {
  thread_local const HandlerStack handlerStack;
  TrapScope scope;
  scope.kind = Trap::Kind::None;
  scope.address = 0;
  scope.backtrace = backtrace;
  pthread_setspecific(currentScope, &scope);
  if (_setjmp(scope.exit) == 0) body(argument);  // NOLINT(cert-err52-cpp)
  pthread_setspecific(currentScope, nullptr);
  return {scope.kind, scope.address};
}

void leaveTrapping() { leave(Trap::Kind::Left, 0); }

}  // namespace offload::platform
