// Reads and writes one lane of a routine's operands and results.
#pragma once

#include "routines.h"

using u128 = unsigned __int128;

// A value of 128 bits takes two registers, with the low one first.
template <class T>
constexpr int kRegistersOf = sizeof(T) > 8 ? 2 : 1;

template <class T>
OFFLOAD_INLINE T readLane(const Lanes* registers, u32 lane) {
  if constexpr (sizeof(T) > 8) {
    return T{registers[1].wide[lane]} << 64 | registers[0].wide[lane];
  } else if constexpr (sizeof(T) == 8) {
    return (T)registers->wide[lane];
  } else {
    return static_cast<T>(registers->narrow[lane]);
  }
}

template <class T>
OFFLOAD_INLINE void writeLane(Lanes* registers, u32 lane, T value) {
  if constexpr (sizeof(T) > 8) registers[1].wide[lane] = value >> 64;
  if constexpr (sizeof(T) >= 8) {
    registers->wide[lane] = (u64)value;
  } else {
    registers->narrow[lane] = value;
  }
}

// Ends the launch, and blames the lane that OFFLOAD_EACH_LANE has reached.
[[noreturn]] OFFLOAD_COLD void failBecause(Work* work, const char* reason) {
  fail(work, work->trail.lanes, {Fault::Kind::Reason, reason, nullptr, 0, 0});
}

// A GPU faults at an address that is no multiple of the size of the access.
template <class T>
OFFLOAD_INLINE T* alignedPointer(Work* work, u64 address, u64 alignment = sizeof(T)) {
  if (!OFFLOAD_LIKELY(address % alignment == 0)) failBecause(work, "it used a misaligned address");
  return reinterpret_cast<T*>(address);
}

OFFLOAD_INLINE bool isInShared(const Work* work, u64 address) {
  return address - reinterpret_cast<u64>(work->shared) < offload_abi::ptx::kSharedWindow;
}

// The host's address for a lane's. `Address` is s32 for one in shared memory, and otherwise u64.
template <class Address>
OFFLOAD_INLINE u64 readAddress(const Work* work, const Lanes* addresses, u32 lane) {
  const u64 start = sizeof(Address) == 4 ? reinterpret_cast<u64>(work->shared) : 0;
  return start + readLane<Address>(addresses, lane);
}
