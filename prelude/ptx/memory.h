// Loads and stores of one value, and of values that lie side by side. None needs to be aligned.
#pragma once

#include "masks.h"
#include "routines.h"

template <class T>
struct __attribute__((packed)) Unaligned {
  T value;
};

template <class T>
OFFLOAD_INLINE T read(u64 address) {
  return reinterpret_cast<const Unaligned<T>*>(address)->value;
}

template <class T, class Value>
OFFLOAD_INLINE void write(u64 address, Value value) {
  reinterpret_cast<Unaligned<T>*>(address)->value = value;
}

OFFLOAD_INLINE void compilerBarrier() { asm volatile("" ::: "memory"); }

OFFLOAD_INLINE void acquireAndRelease(Work*, u32, const Lanes*, Lanes*) {
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

OFFLOAD_INLINE void leaveAddress(Work* work, u64 address) {
  *static_cast<volatile u64*>(work->trail.addresses) = address;
}

// The vector that a register of Ts takes, and the same lanes as they lie in memory.
template <class T>
using Part = Vector<decltype(T{} + 0u), sizeof(T) == 8 ? kWidth / 2 : kWidth>;
template <class T>
using Packed = Like<T, Part<T>>;
template <class T>
constexpr u32 kWholePart = (1 << kLanesOf<Part<T>>)-1;

// All lanes are active.
template <class T>
OFFLOAD_INLINE Part<T> loadAll(u64 address, u32) {
  return __builtin_convertvector(read<Packed<T>>(address), Part<T>);
}

template <class T>
OFFLOAD_INLINE void storeAll(u64 address, u32, Part<T> values) {
  write<Packed<T>>(address, __builtin_convertvector(values, Packed<T>));
}

// Idle lanes may touch the memory, and no other OS thread uses it.
template <class T>
OFFLOAD_INLINE Part<T> loadPadded(u64 address, u32 lanes) {
  return loadAll<T>(address, lanes);
}

template <class T>
OFFLOAD_INLINE void storePadded(u64 address, u32 lanes, Part<T> values) {
  storeAll<T>(address, lanes, selectForStore(lanes, values, loadAll<T>(address, lanes)));
}

template <class T>
OFFLOAD_OUTLINE Part<T> loadOneByOne(u64 address, u32 lanes) {
  Part<T> values{};
  for (lanes &= kWholePart<T>; lanes != 0; lanes &= lanes - 1) {
    values[__builtin_ctz(lanes)] = read<T>(address + __builtin_ctz(lanes) * sizeof(T));
  }
  return values;
}

template <class T>
OFFLOAD_OUTLINE void storeOneByOne(u64 address, u32 lanes, Part<T> values) {
  for (lanes &= kWholePart<T>; lanes != 0; lanes &= lanes - 1) {
    write<T>(address + __builtin_ctz(lanes) * sizeof(T), values[__builtin_ctz(lanes)]);
  }
}

// Idle lanes must leave the memory alone.
template <class T>
OFFLOAD_INLINE Part<T> loadSome(u64 address, u32 lanes) {
#if OFFLOAD_VECTOR_BYTES == 64
  if constexpr (sizeof(T) == 4) {
    return (Part<T>)__builtin_ia32_loaddqusi512_mask((const s32*)address, vs32{}, lanes);
  } else if constexpr (sizeof(T) == 8) {
    return (Part<T>)__builtin_ia32_loaddqudi512_mask((const s64*)address, hs64{}, lanes);
  } else
#endif
  {
    const bool isWhole = (~lanes & kWholePart<T>) == 0;
    return OFFLOAD_LIKELY(isWhole) ? loadAll<T>(address, lanes) : loadOneByOne<T>(address, lanes);
  }
}

template <class T>
OFFLOAD_INLINE void storeSome(u64 address, u32 lanes, Part<T> values) {
#if OFFLOAD_VECTOR_BYTES == 64
  if constexpr (sizeof(T) == 4) {
    __builtin_ia32_storedqusi512_mask((s32*)address, (vs32)values, lanes);
  } else if constexpr (sizeof(T) == 8) {
    __builtin_ia32_storedqudi512_mask((s64*)address, (hs64)values, lanes);
  } else
#endif
      if (OFFLOAD_LIKELY((~lanes & kWholePart<T>) == 0)) {
    storeAll<T>(address, lanes, values);
  } else {
    storeOneByOne<T>(address, lanes, values);
  }
}

// The rest is for an index that has overflowed in only some lanes. affine.ts explains it.
OFFLOAD_COLD u32 lanesAbove(const s64* offsets, int count, s64 limit) {
  u32 lanes = 0;
  for (int lane = 0; lane < count; lane++) lanes |= u32{offsets[lane] > limit} << lane;
  return lanes;
}

// Gives the address from which the lane's offset counts, and leaves that in the trail.
OFFLOAD_INLINE u64 startOfLane(Work* work, u32 lane, u64 start, u32 wrapped, u64 wrap) {
  const u64 own = start + (wrapped >> lane & 1 ? wrap : 0);
  leaveAddress(work, own);
  return own;
}

// Copies each active lane's value between a buffer and memory, and returns the buffer's address.
OFFLOAD_COLD u64 copyWrapped(Work* work, bool isStore, u32 lanes, u64 start, u32 bytes, u32 wrapped,
                             u64 wrap, Lanes* buffer) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    const u64 base = startOfLane(work, lane, start, wrapped, wrap);
    for (u32 at = lane * bytes; at < (lane + 1) * bytes; at++) {
      volatile u8& far = *reinterpret_cast<u8*>(base + at);
      u8& near = reinterpret_cast<u8*>(buffer)[at];
      if (isStore) {
        far = near;
      } else {
        near = far;
      }
    }
  }
  work->trail.lanes = lanes;
  return reinterpret_cast<u64>(buffer);
}
