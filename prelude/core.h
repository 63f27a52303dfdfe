// What every module is compiled with. The prelude includes no standard header: <cmath> alone would
// make a small compile four times as long.
#pragma once

#include "abi.h"
#include "system.h"

#define OFFLOAD_INLINE inline __attribute__((always_inline))
#define OFFLOAD_LAMBDA __attribute__((always_inline))
#ifdef OFFLOAD_CHECKED
// This keeps the calls of hooks.h out of a function.
#define OFFLOAD_UNINSTRUMENTED __attribute__((no_sanitize("thread", "alignment")))
// The checker must not see the accesses of such a function, so it is not inlined in a kernel.
#define OFFLOAD_UNSEEN(otherwise) OFFLOAD_UNINSTRUMENTED __attribute__((noinline)) __inline__
// What such a function does counts as done at the line that calls it.
#define OFFLOAD_AT_CALLER __attribute__((always_inline))
#define OFFLOAD_IF_CHECKED(...) __VA_ARGS__
#else
#define OFFLOAD_UNINSTRUMENTED __attribute__((no_sanitize_thread))
#define OFFLOAD_UNSEEN(otherwise) otherwise
#define OFFLOAD_AT_CALLER
#define OFFLOAD_IF_CHECKED(...)
#endif
// clang calls hooks at the entry and exit of any function that makes a call, even an uninstrumented
// one. From release 14, this stops that.
#if __has_attribute(disable_sanitizer_instrumentation)
#define OFFLOAD_NO_CALL_HOOKS __attribute__((disable_sanitizer_instrumentation))
#else
#define OFFLOAD_NO_CALL_HOOKS
#endif
#define OFFLOAD_PLACE __builtin_return_address(0)
// Declares the state of the running thread. It is static, so that the compiler can keep it in
// registers and vectorise over threads.
#define OFFLOAD_STATE OFFLOAD_APART_FROM_SHARED static __thread

// The 64-bit types are those that NVRTC has, so that the same overloads are chosen.
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
using intptr_t = int64_t;
using intmax_t = int64_t;
using uintptr_t = uint64_t;
using uintmax_t = uint64_t;
using size_t = __SIZE_TYPE__;
using ptrdiff_t = __PTRDIFF_TYPE__;
using ushort = unsigned short;
using uint = unsigned;

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::intptr_t, ::intmax_t, ::uintptr_t, ::uintmax_t, ::size_t, ::ptrdiff_t;
using nullptr_t = decltype(nullptr);
}  // namespace std

#define OFFLOAD_ALIASES(type, bits)                                     \
  typedef type##bits##_t type##_least##bits##_t, type##_fast##bits##_t; \
  namespace std {                                                       \
  using ::type##_least##bits##_t, ::type##_fast##bits##_t;              \
  }
OFFLOAD_ALIASES(int, 8)
OFFLOAD_ALIASES(int, 16)
OFFLOAD_ALIASES(int, 32)
OFFLOAD_ALIASES(int, 64)
OFFLOAD_ALIASES(uint, 8)
OFFLOAD_ALIASES(uint, 16)
OFFLOAD_ALIASES(uint, 32)
OFFLOAD_ALIASES(uint, 64)
#undef OFFLOAD_ALIASES

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

OFFLOAD_STATE uint3 threadIdx, blockIdx;
OFFLOAD_STATE dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace __offload {

using offload_abi::Work;

OFFLOAD_STATE Work* work;
OFFLOAD_STATE offload_abi::Fiber* fiber;  // null on the other paths

// An `extern __shared__` array becomes a reference that is stored here. See dynamic-shared.ts.
__attribute__((used))
OFFLOAD_APART_FROM_SHARED __thread void* dynamicShared asm("__offload_shared");

struct DynamicShared {
  template <class T>
  OFFLOAD_INLINE operator T&() const {
    return *static_cast<T*>(dynamicShared);
  }
};

// For lockstep.h.
#ifdef OFFLOAD_LOCKSTEP
OFFLOAD_STATE bool inLockstep;       // true only while a thread on that path runs
OFFLOAD_STATE bool isAfterVolatile;  // it has made such an access since it last let others run
// Atomics are not instrumented, so they report their reads through this.
inline void noteRead(const volatile void* address);
#else
OFFLOAD_INLINE void noteRead(const volatile void*) {}
#endif

OFFLOAD_IF_CHECKED(inline void beginChecking(Work* given);)

// If isIndexGiven is set, the path has computed the kernel's index and checked its bound already.
// See IndexRange in loop.h.
OFFLOAD_STATE bool isIndexGiven;
OFFLOAD_STATE int givenIndex;

[[noreturn]] inline void fail(offload_abi::Fault fault) {
  fault.thread = {threadIdx.x, threadIdx.y, threadIdx.z};
  work->host->fail(work, &fault);
  __builtin_unreachable();
}

[[noreturn]] inline void failAssertion(const char* expression, const char* file, unsigned line) {
  fail({"an assertion failed", expression, file, line});
}

[[noreturn]] inline void unsupported(const char* feature) {
  fail({feature, nullptr, nullptr, 0, {}, true});
}

template <class To, class From>
OFFLOAD_INLINE To bitCast(const From& from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
constexpr bool kIsConst = false;
template <class T>
constexpr bool kIsConst<const T> = true;
template <class T>
constexpr bool kIsReference = false;
template <class T>
constexpr bool kIsReference<T&> = true;
template <class T>
constexpr bool kIsReference<T&&> = true;

template <class T>
constexpr offload_abi::Variable describeVariable(const char* name, T* address) {
  return {offload_abi::kVariableTag, kIsConst<T>, name, address, sizeof(T)};
}

// Walks over arguments that are laid out as a C struct.
struct Arguments {
  const char* start;
  unsigned end;

  OFFLOAD_UNINSTRUMENTED constexpr unsigned skip(unsigned size, unsigned alignment) {
    end = (end + alignment - 1) / alignment * alignment + size;
    return end - size;
  }

  template <class T>
  OFFLOAD_INLINE T next() {
    alignas(T) char bytes[sizeof(T)];
    __builtin_memcpy(bytes, start + skip(sizeof(T), alignof(T)), sizeof(T));
    return *reinterpret_cast<T*>(bytes);
  }
};

// While it compiles a kernel on fibers, g++ may take the address of threadIdx. From then on it
// assumes that any store may change threadIdx, and vectorises no loop over threads. So the loops
// over threads must be compiled first.
#ifdef __clang__
#define OFFLOAD_COMPILED_FIRST
#else
#define OFFLOAD_COMPILED_FIRST __attribute__((no_reorder))
#endif

// A Path runs the threads of a Work in its constructor. It is a constructor because only braces
// evaluate the calls of `next` from left to right.
template <class Path, class... Parameters>
OFFLOAD_COMPILED_FIRST OFFLOAD_UNINSTRUMENTED __attribute__((flatten, noinline)) void runPath(
    Work* given) {
  work = given;
  fiber = nullptr;
  isIndexGiven = false;
  // One by one, or clang takes their addresses and then reloads them after every store.
  gridDim.x = given->grid.x, gridDim.y = given->grid.y, gridDim.z = given->grid.z;
  blockDim.x = given->block.x, blockDim.y = given->block.y, blockDim.z = given->block.z;
  [[maybe_unused]] Arguments arguments{static_cast<const char*>(given->arguments), 0};
  Path{*given, arguments.next<Parameters>()...};
}

OFFLOAD_STATE volatile bool touched;

// A thread's first use of the module's thread-local variables may allocate them. With
// -mtls-dialect=gnu2, glibc before 2.40 then overwrites vector registers that g++ expects to
// survive. So the first use is this volatile store, at which no vector register is live.
// No hook may run before this, since it would write to the stack of a thread that once faulted.
template <class Path, class... Parameters>
OFFLOAD_UNINSTRUMENTED OFFLOAD_NO_CALL_HOOKS void enter(Work* given) {
  touched = true;
  // This is set before runPath, because the compiler takes the references stored in it as constant.
  dynamicShared = given->dynamicShared;
#ifdef OFFLOAD_LOCKSTEP
  inLockstep = isAfterVolatile = false;  // a fault may have left them set
#endif
  OFFLOAD_IF_CHECKED(beginChecking(given));
  asm volatile("" ::: "memory");
  runPath<Path, Parameters...>(given);
}

struct PathDefaults {
  static constexpr bool kUsesFibers = false;
  static constexpr bool kUsesIndexRange = false;
  // This is null if several threads may run at once, in vector lanes. After a fault, the addon then
  // runs them again one by one to find which it was.
  static constexpr offload_abi::Index (*kCurrentThread)() = nullptr;
};

OFFLOAD_NO_CALL_HOOKS inline offload_abi::Index runningThread() {
  return {threadIdx.x, threadIdx.y, threadIdx.z};
}

template <template <auto, class...> class Path, auto kernel, class... Parameters>
constexpr offload_abi::Kernel describeKernel(const char* name, unsigned launchBound,
                                             void (*)(Parameters...)) {
  offload_abi::Kernel result{};
  result.name = name;
  // The manifest refuses a kernel that takes a reference.
  if constexpr (!(kIsReference<Parameters> || ...)) {
    Arguments arguments{};
    (arguments.skip(sizeof(Parameters), alignof(Parameters)), ...);
    result.tag = offload_abi::kKernelTag;
    result.launchBound = launchBound;
    result.argumentBytes = arguments.end;
    using Chosen = Path<kernel, Parameters...>;
    result.usesFibers = Chosen::kUsesFibers;
    result.inStretches = Chosen::kUsesIndexRange;
    result.run = enter<Chosen, Parameters...>;
    result.currentThread = Chosen::kCurrentThread;
  }
  return result;
}

// Steps blockIdx through the blocks of a Work.
class Blocks {
 public:
  OFFLOAD_INLINE explicit Blocks(Work& work)
      : work_(work), number_(work.firstBlock), end_(number_ + work.blockCount) {
    if (number_ < gridDim.x) {
      next_ = {unsigned(number_), 0, 0};
    } else {
      const uint64_t row = number_ / gridDim.x;
      next_ = {unsigned(number_ % gridDim.x), unsigned(row % gridDim.y), unsigned(row / gridDim.y)};
    }
  }

  OFFLOAD_INLINE bool advance() {
    if (number_ == end_) return false;
    work_.currentBlock = number_++;
    blockIdx.x = next_.x;
    blockIdx.y = next_.y;
    blockIdx.z = next_.z;
    if (++next_.x == gridDim.x) {
      next_.x = 0;
      if (++next_.y == gridDim.y) next_ = {0, 0, next_.z + 1};
    }
    return true;
  }

 private:
  Work& work_;
  uint64_t number_;
  uint64_t end_;
  uint3 next_;
};

}  // namespace __offload

[[noreturn]] inline void __trap() { __offload::fail({"it called __trap()"}); }
