// Tells the checker of a thread's accesses, other than those to its stack and the prelude's state.
#pragma once

#include "local-arrays.h"

namespace __offload {

OFFLOAD_INLINE bool isOnStack(Word address) {
  return address < checking.thread.stackTop && address >= toAddress(__builtin_frame_address(0));
}

OFFLOAD_INLINE bool isPreludes(Word address) {
  return address - checking.stateStart < checking.stateBytes || checking.thread.checker == nullptr;
}

OFFLOAD_INLINE Access describeAccess(Kind kind, Word address, unsigned bytes, unsigned alignment,
                                     const void* place) {
  if (address - checking.misaligned < checking.alignment) {
    alignment = checking.alignment;
    checking.alignment = 0;
  }
  const unsigned thread = checking.thread.number;
  return {kind, siteOf(place), thread, 1, bytes, alignment, nullptr, address, 0, nullptr, 0};
}

OFFLOAD_INLINE void tell(const Access& access) {
  if (isOnStack(access.address)) return checkLocal(access);
  checker()->access(checking.thread.checker, &access);
}

OFFLOAD_UNSEEN()
void checkAccess(Kind kind, const volatile void* pointer, unsigned bytes, unsigned alignment,
                 const void* place) {
  const Word address = toAddress(pointer);
  if (!isPreludes(address)) tell(describeAccess(kind, address, bytes, alignment, place));
}

// The hook does not say whether 16 bytes are a float4 or two doubles. Another hook does.
constexpr unsigned kMostAlignmentBySize = 8;

template <Kind kind, unsigned bytes>
OFFLOAD_INLINE void checkAligned(const void* pointer, const void* place) {
  const Word address = toAddress(pointer);
  const CheckedThread& thread = checking.thread;
  if (isPreludes(address)) return;
  if (isOnStack(address)) {
    if (thread.locals == nullptr) return;
  } else if (kind == Kind::Read && bytes <= kMostAlignmentBySize && checking.alignment == 0) {
    return checker()->read(thread.checker, address, bytes, siteOf(place), thread.number);
  }
  checkAccess(kind, pointer, bytes, bytes < kMostAlignmentBySize ? bytes : kMostAlignmentBySize,
              place);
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
  if (inLockstep && !isPreludes(address) && !isOnStack(address)) {
    checker();
    checking.postponed = describeAccess(Kind::Write, address, bytes, 1, place);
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
