// Tells the checker of a thread's accesses, other than those to its stack and the prelude's state.
#pragma once

#include "local-arrays.h"

#define OFFLOAD_LIKELY(condition) __builtin_expect(condition, true)

// hook-options.ts holds the optimiser back for the kernel's sake. The hooks have no such need.
#if defined(__clang__) || defined(OFFLOAD_DEBUG)
#define OFFLOAD_HOT
#else
#define OFFLOAD_HOT \
  __attribute__((optimize("O2", "thread-jumps", "tree-dominator-opts", "optimize-sibling-calls")))
#endif

namespace __offload {

OFFLOAD_INLINE bool isOnStack(const Checking& state, Word address) {
  const Word bottom = toAddress(__builtin_frame_address(0));
  return address - bottom < state.thread.stackTop - bottom;
}

OFFLOAD_INLINE bool isPreludes(const Checking& state, Word address) {
  return (address - state.stateStart < state.stateBytes) | (state.thread.checker == nullptr);
}

OFFLOAD_INLINE Access describeAccess(Checking& state, Kind kind, Word address, unsigned bytes,
                                     unsigned alignment, const void* place) {
  if (address - state.misaligned < state.alignment) {
    alignment = state.alignment;
    state.alignment = 0;
  }
  const unsigned thread = state.thread.number;
  return {kind, siteOf(place), thread, 1, bytes, alignment, nullptr, address, 0, nullptr, 0};
}

OFFLOAD_UNSEEN()
void tell(Checking& state, Kind kind, Word address, unsigned bytes, unsigned alignment,
          const void* place) {
  const Access access = describeAccess(state, kind, address, bytes, alignment, place);
  if (isOnStack(state, address)) return checkLocal(state, access);
  checker(state)->access(state.thread.checker, &access);
}

OFFLOAD_UNSEEN()
void checkAccess(Kind kind, const volatile void* pointer, unsigned bytes, unsigned alignment,
                 const void* place) {
  Checking& state = findChecking();
  const Word address = toAddress(pointer);
  if (!isPreludes(state, address)) tell(state, kind, address, bytes, alignment, place);
}

// The hook does not say whether 16 bytes are a float4 or two doubles. Another hook does.
constexpr unsigned kMostAlignmentBySize = 8;

OFFLOAD_INLINE void addRead(const CheckedThread& thread, Word address, unsigned bytes,
                            const void* place) {
  *thread.checker->nextRead++ = Read::of(address, siteOf(place), thread.number, bytes, 0);
}

OFFLOAD_HOT OFFLOAD_UNSEEN() void checkAlignedInFull(const void* pointer, Kind kind, unsigned bytes,
                                                     const void* place) {
  Checking& state = findChecking();
  const Word address = toAddress(pointer);
  if (isPreludes(state, address)) return;
  if (isOnStack(state, address)) {
    if (state.thread.locals == nullptr) return;
  } else if (kind == Kind::Read && bytes <= kMostAlignmentBySize && state.alignment == 0) {
    Checker* const own = checker(state);
    if (own->nextRead == own->endOfReads) own->makeRoom(own);
    return addRead(state.thread, address, bytes, place);
  }
  const unsigned alignment = bytes < kMostAlignmentBySize ? bytes : kMostAlignmentBySize;
  tell(state, kind, address, bytes, alignment, place);
}

OFFLOAD_INLINE bool canAddRead(const Checking& state) {
  const Checker* const own = state.thread.checker;
  return OFFLOAD_LIKELY(own != nullptr) && OFFLOAD_LIKELY(own->nextRead != own->endOfReads) &&
         OFFLOAD_LIKELY(state.alignment == 0) && !hasPostponed(state);
}

// The commonest accesses are reads of shared arrays and of threadIdx, and these need no call.
template <Kind kind, unsigned bytes>
OFFLOAD_INLINE void checkAligned(const void* pointer, const void* place) {
  const Word address = toAddress(pointer);
  if constexpr (kind == Kind::Read && bytes <= kMostAlignmentBySize) {
    if (const Checking* const state = checkingFinder.find(); OFFLOAD_LIKELY(state != nullptr)) {
      if (OFFLOAD_LIKELY(address - state->window < state->windowBytes) && canAddRead(*state)) {
        return addRead(state->thread, address, bytes, place);
      }
      if (isPreludes(*state, address)) return;
    }
  }
  checkAlignedInFull(pointer, kind, bytes, place);
}

OFFLOAD_INLINE void checkAtomic(Kind kind, const volatile void* address, unsigned bytes,
                                const void* place) {
  checkAccess(kind, address, bytes, bytes, place);
}

OFFLOAD_INLINE void noteStruct(const void* pointer, const void* place) {
  checking.structAddress = toAddress(pointer);
  checking.structPlace = toAddress(place);
}

// To copy a struct, g++ calls the hook of the write and then that of the read. In lockstep, other
// threads run in the second. The checker would take the write for done, and read its values. So it
// hears of the write only at the thread's next step, which the read's hook puts off.
OFFLOAD_INLINE void checkStructWrite(const void* pointer, unsigned bytes, const void* place) {
  const Word address = toAddress(pointer);
  noteStruct(pointer, place);
#ifdef OFFLOAD_LOCKSTEP
  if (inLockstep && !isPreludes(checking, address) && !isOnStack(checking, address)) {
    checker();
    checking.postponed = describeAccess(checking, Kind::Write, address, bytes, 1, place);
    return;
  }
#endif
  checkAccess(Kind::Write, pointer, bytes, 1, place);
}

class Postponement {
 public:
  OFFLOAD_INLINE Postponement() : write_(checking.postponed) { checking.postponed.bytes = 0; }
  OFFLOAD_INLINE ~Postponement() { checking.postponed = write_; }

 private:
  Access write_;
};

// The start of -fsanitize=alignment's description of a use.
struct PointerUse {
  enum class Sort : unsigned char { Load, Store, Binding, Member, Call };

  const char* file;
  unsigned line, column;
  const void* type;
  unsigned char logAlignment;
  Sort sort;
};

// A GPU may load one member of a misaligned struct, so only uses of the whole count.
OFFLOAD_INLINE void noteMisaligned(const PointerUse& use, Word address) {
  const Word alignment = Word(1) << use.logAlignment;
  if (use.sort == PointerUse::Sort::Member || address % alignment == 0) return;
  checking.misaligned = address;
  // No instruction moves more than 16 bytes.
  checking.alignment = alignment < 16 ? alignment : 16;
}

// `source` is null for memset.
inline void checkBytes(void* target, const void* source, size_t bytes, const void* place) {
  // The compiler may copy a large struct with memcpy, just after it has called the hooks for that.
  constexpr Word kMostCodeOfCopy = 128;
  const bool isTold = toAddress(target) == checking.structAddress &&
                      toAddress(place) - checking.structPlace < kMostCodeOfCopy;
  if (bytes == 0 || isTold || checking.thread.checker == nullptr) return;
  const unsigned count = bytes < ~0U ? bytes : ~0U;
  if (source != nullptr) checkAccess(Kind::Read, source, count, 1, place);
  checkAccess(Kind::Write, target, count, 1, place);
}

}  // namespace __offload
