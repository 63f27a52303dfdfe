// When the compiler builds for ThreadSanitizer, it calls one of these before each access. They
// serve lockstep.h, the checker, or both. Lockstep goes first, since other threads may run in it.
#pragma once

#undef inline

#ifdef OFFLOAD_LOCKSTEP
#define OFFLOAD_IF_LOCKSTEP(...) __VA_ARGS__
#else
#define OFFLOAD_IF_LOCKSTEP(...)
#endif

// clang gives some calls of a hook no line. If the hook had lines, it would then take its own IR
// for invalid, and drop them all.
#if defined(OFFLOAD_CHECKED) && defined(__clang__)
#define OFFLOAD_HOOK_LINES __attribute__((nodebug))
#else
#define OFFLOAD_HOOK_LINES
#endif
#define OFFLOAD_HOOK                                                                   \
  extern "C" OFFLOAD_UNINSTRUMENTED OFFLOAD_HOOK_LINES OFFLOAD_IF_CHECKED(OFFLOAD_HOT) \
      __attribute__((used, noinline, visibility("hidden")))

#define OFFLOAD_ALIGNED(kind, size) \
  OFFLOAD_IF_CHECKED(__offload::checkAligned<__offload::Kind::kind, size>(address, OFFLOAD_PLACE))
#define OFFLOAD_UNALIGNED(kind, size) \
  OFFLOAD_IF_CHECKED(__offload::checkAccess(__offload::Kind::kind, address, size, 1, OFFLOAD_PLACE))

#define OFFLOAD_PLAIN_HOOK(name, isWrite, check, ...)                                   \
  OFFLOAD_HOOK void __tsan_##name(void* address, ##__VA_ARGS__) {                       \
    OFFLOAD_IF_LOCKSTEP(__offload::beforePlainAccess(address, OFFLOAD_PLACE, isWrite)); \
    check;                                                                              \
  }
#define OFFLOAD_ACCESS_HOOKS(prefix, size, check)                               \
  OFFLOAD_PLAIN_HOOK(prefix##read##size, false, check(Read, size))              \
  OFFLOAD_PLAIN_HOOK(prefix##write##size, true, check(Write, size))             \
  OFFLOAD_HOOK void __tsan_##prefix##volatile_read##size(void* address) {       \
    OFFLOAD_IF_LOCKSTEP(__offload::beforeVolatileRead(address, OFFLOAD_PLACE)); \
    check(VolatileRead, size);                                                  \
  }                                                                             \
  OFFLOAD_HOOK void __tsan_##prefix##volatile_write##size(void* address) {      \
    OFFLOAD_IF_LOCKSTEP(__offload::beforeVolatileWrite(OFFLOAD_PLACE));         \
    check(VolatileWrite, size);                                                 \
  }

OFFLOAD_ACCESS_HOOKS(, 1, OFFLOAD_ALIGNED)
OFFLOAD_ACCESS_HOOKS(, 2, OFFLOAD_ALIGNED)
OFFLOAD_ACCESS_HOOKS(, 4, OFFLOAD_ALIGNED)
OFFLOAD_ACCESS_HOOKS(, 8, OFFLOAD_ALIGNED)
OFFLOAD_ACCESS_HOOKS(, 16, OFFLOAD_ALIGNED)
#ifdef __clang__
OFFLOAD_ACCESS_HOOKS(unaligned_, 2, OFFLOAD_UNALIGNED)
OFFLOAD_ACCESS_HOOKS(unaligned_, 4, OFFLOAD_UNALIGNED)
OFFLOAD_ACCESS_HOOKS(unaligned_, 8, OFFLOAD_UNALIGNED)
OFFLOAD_ACCESS_HOOKS(unaligned_, 16, OFFLOAD_UNALIGNED)
OFFLOAD_PLAIN_HOOK(vptr_read, false, OFFLOAD_ALIGNED(Read, 8))
#endif
OFFLOAD_PLAIN_HOOK(vptr_update, true, OFFLOAD_ALIGNED(Write, 8), void*)

OFFLOAD_HOOK void __tsan_read_range(void* address, ptrdiff_t bytes) {
#ifdef OFFLOAD_LOCKSTEP
  {
    OFFLOAD_IF_CHECKED(const __offload::Postponement postponement);
    __offload::beforeRange(address, OFFLOAD_PLACE, false);
  }
#endif
  OFFLOAD_UNALIGNED(Read, bytes);
}

OFFLOAD_HOOK void __tsan_write_range(void* address, ptrdiff_t bytes) {
  OFFLOAD_IF_LOCKSTEP(__offload::beforeRange(address, OFFLOAD_PLACE, true));
  OFFLOAD_IF_CHECKED(__offload::checkStructWrite(address, bytes, OFFLOAD_PLACE));
}

OFFLOAD_HOOK void __tsan_init() {}

#ifdef OFFLOAD_LOCKSTEP

// From clang 16, to find a thread-local variable counts as a call, so these would call themselves.
#define OFFLOAD_CALL_HOOK OFFLOAD_HOOK OFFLOAD_NO_CALL_HOOKS

OFFLOAD_CALL_HOOK void __tsan_func_entry(void* caller) {
  if (!__offload::inLockstep) return;
#if defined(__clang__) && !__has_attribute(disable_sanitizer_instrumentation)
  // This clang calls it from `enter` too, which is on no fiber's stack.
  const auto frame = reinterpret_cast<size_t>(&caller);  // a built-in would count as a call
  if (reinterpret_cast<size_t>(__offload::runningLane()) - frame >= offload_abi::kFiberStackBytes)
    return;
#endif
  __offload::Lane& lane = *__offload::runningLane();
  if (lane.depth < __offload::kMaxCallDepth) lane.calls[lane.depth] = caller;
  lane.depth++;
}

OFFLOAD_CALL_HOOK void __tsan_func_exit() {
  if (!__offload::inLockstep) return;
  __offload::Lane& lane = *__offload::runningLane();
  if (--lane.depth < lane.convergedDepth) lane.convergedDepth = lane.depth;
}

#endif

#ifdef OFFLOAD_CHECKED

#ifdef __clang__

// missed-accesses.ts adds the calls of this. The address comes last, so that it may have any type.
OFFLOAD_HOOK void __offload_access(int kind, unsigned alignment, int isTold, size_t bytes, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, bytes);
  const void* const address = __builtin_va_arg(rest, const void*);
  __builtin_va_end(rest);
  if (bytes == 0 || (isTold && __offload::toAddress(address) % alignment == 0)) return;
  __offload::noteStruct(address, OFFLOAD_PLACE);
  __offload::checkAccess(__offload::Kind(kind), address, bytes, alignment, OFFLOAD_PLACE);
}

#else

// -fsanitize=alignment calls this before a misaligned pointer is used.
OFFLOAD_HOOK void __ubsan_handle_type_mismatch_v1(void* use, void* address) {
  __offload::noteMisaligned(*static_cast<__offload::PointerUse*>(use),
                            __offload::toAddress(address));
}

#endif

// The linker sends the module's calls of these functions to __wrap_, and __real_ to the C library.
extern "C" {
void* __real_memmove(void* target, const void* source, size_t bytes);
void* __real_memset(void* target, int byte, size_t bytes);
void* __real_malloc(size_t bytes);
void __real_free(void* block);
}

OFFLOAD_HOOK void* __wrap_memcpy(void* target, const void* source, size_t bytes) {
  __offload::checkBytes(target, source, bytes, OFFLOAD_PLACE);
  return __real_memmove(target, source, bytes);
}

OFFLOAD_HOOK void* __wrap_memmove(void* target, const void* source, size_t bytes) {
  __offload::checkBytes(target, source, bytes, OFFLOAD_PLACE);
  return __real_memmove(target, source, bytes);
}

OFFLOAD_HOOK void* __wrap_memset(void* target, int byte, size_t bytes) {
  __offload::checkBytes(target, nullptr, bytes, OFFLOAD_PLACE);
  return __real_memset(target, byte, bytes);
}

OFFLOAD_HOOK void* __wrap_malloc(size_t bytes) {
  void* const block = __real_malloc(bytes);
  __offload::Checker* const checker = __offload::checker();
  if (checker != nullptr && block != nullptr) {
    checker->allocated(checker, __offload::toAddress(block), bytes);
  }
  return block;
}

// The checker may have yet to read what was last written to the block. Any call makes it do so.
OFFLOAD_HOOK void __wrap_free(void* block) {
  __offload::Checker* const checker = __offload::checker();
  if (checker != nullptr) checker->allocated(checker, __offload::toAddress(block), 0);
  __real_free(block);
}

#endif
