// The storage of a checked kernel's local arrays. local-arrays.ts binds each array's name to it. An
// access to the unused bytes on either side is an overrun, and harms nothing.
#pragma once

#include "checked.h"

namespace __offload {

constexpr unsigned kRedZoneBytes = 1024;

// The array starts this far after its entry in the thread's list, whatever its alignment.
constexpr unsigned kListingBytes = 2048;

struct ListedArray {
  OFFLOAD_UNSEEN()
  ListedArray(const char* name, Word bytes)
      : array{name, toAddress(this) + kListingBytes, bytes}, outer(checking.thread.locals) {
    checking.thread.locals = this;
    asm volatile("" ::: "memory");
  }

  OFFLOAD_UNSEEN() ~ListedArray() {
    asm volatile("" ::: "memory");
    checking.thread.locals = outer;
  }

  Array array;
  const ListedArray* outer;
  char unused[kListingBytes - sizeof(Array) - sizeof(void*)];
};

// Even empty braces leave this uninitialized.
template <class T>
struct Unset {
  OFFLOAD_INLINE Unset() {}
  T value;
};

template <class Reference>
struct Guarded;

// A GPU's compiler aligns a local array as its uses need, so this takes the most that any can.
template <class T>
struct Guarded<T&&> {
  struct Initialized {
    ListedArray listed;
    alignas(16) alignas(T) T value;
    Unset<char[kRedZoneBytes]> after;
  };
  struct Uninitialized {
    ListedArray listed;
    alignas(16) alignas(T) Unset<T> unset;
    Unset<char[kRedZoneBytes]> after;
  };
};

// Reports an access to the thread's stack if it is near a listed array, and not a sound use of it.
OFFLOAD_INLINE void checkLocal(Checking& state, const Access& access) {
  for (const ListedArray* each = state.thread.locals; each != nullptr; each = each->outer) {
    const Word offset = access.address - each->array.start;
    const Word bytes = each->array.bytes;
    if (offset + kRedZoneBytes >= bytes + 2 * kRedZoneBytes) continue;
    const bool isInside = offset < bytes && access.bytes <= bytes - offset;
    if (isInside && (access.address & (access.alignment - 1)) == 0) return;
    return checker(state)->accessLocal(state.thread.checker, &access, &each->array);
  }
}

}  // namespace __offload
