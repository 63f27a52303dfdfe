// Tells the checker of the loads and stores that a whole warp makes together. No one lane owns any
// of the bytes, so each access lies between two __syncwarps, and lane i stands for line i.
#pragma once

#include "checks.h"
#include "fragments.h"

namespace checks {

OFFLOAD_INLINE Access describeLines(const Work* work, Kind kind, u32 lines, u32 bytes) {
  return describe(work, kind, work->trail.site, ~0u >> (32 - lines), bytes);
}

OFFLOAD_OUTLINE void tellForWarp(Work* work, const Access& access) {
  work->checker->passWarpBarrier(work->checker, access.firstThread, ~0u);
  work->checker->access(work->checker, &access);
  work->checker->passWarpBarrier(work->checker, access.firstThread, ~0u);
}

// `rows` has the values of a store.
template <class Address>
OFFLOAD_OUTLINE void tellOfTiles(Work* work, const Lanes* operands, u32 tiles, const void* rows) {
  u64 addresses[32];
  for (u32 lane = 0; lane < 32; lane++)
    addresses[lane] = readAddress<Address>(work, operands, lane);
  constexpr u32 kBytes = sizeof(fragments::Row);
  Access access = describeLines(work, rows ? Kind::Write : Kind::Read, 8 * tiles, kBytes);
  access.addresses = addresses, access.values = rows, access.valueStride = kBytes;
  tellForWarp(work, access);
}

template <class Address, int kTiles, bool kTransposes>
OFFLOAD_OUTLINE void loadMatrix(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  tiles::needWholeWarp(work, lanes);
  tellOfTiles<Address>(work, operands, kTiles, nullptr);
}

template <class Address, int kTiles, bool kTransposes>
OFFLOAD_OUTLINE void storeMatrix(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  tiles::needWholeWarp(work, lanes);
  fragments::Row rows[kTiles][8];
  for (int tile = 0; tile < kTiles; tile++) {
    __builtin_memcpy(rows[tile], operands + 1 + tile, sizeof(rows[tile]));
    if (kTransposes) fragments::transposeTile(rows[tile], rows[tile]);
  }
  tellOfTiles<Address>(work, operands, kTiles, rows);
}

// A matrix of so many tiles, as the lines that are contiguous in memory.
template <class M, int kRows, int kColumns>
struct Lines;

template <class T, int kRun, bool kIsColumnMajor, int kRows, int kColumns>
struct Lines<fragments::Matrix<T, kRun, kIsColumnMajor>, kRows, kColumns> {
  static constexpr u32 kCount = kIsColumnMajor ? 4 * kRun * kColumns : 8 * kRows;
  static constexpr u32 kLength = 32 * kRun * kRows * kColumns / kCount;
  static_assert(kCount <= 32);
  using Values = T[kCount][kLength];

  // The operands begin with the address and the stride.
  static void tell(Work* work, const Lanes* operands, const void* values) {
    const Kind kind = values ? Kind::Write : Kind::Read;
    Access access = describeLines(work, kind, kCount, kLength * sizeof(T));
    access.alignment = sizeof(T);
    access.address = operands[0].wide[0], access.stride = operands[1].narrow[0] * sizeof(T);
    access.values = values, access.valueStride = access.bytes;
    tellForWarp(work, access);
  }
};

template <class M, int kRows, int kColumns>
OFFLOAD_OUTLINE void loadFragment(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  tiles::needWholeWarp(work, lanes);
  Lines<M, kRows, kColumns>::tell(work, operands, nullptr);
}

// Storing the fragment in a buffer gives its values in the order of memory.
template <class M, int kRows, int kColumns>
OFFLOAD_OUTLINE void storeFragment(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  using Stored = Lines<M, kRows, kColumns>;
  typename Stored::Values values;
  Lanes copy[2 + kRows * kColumns * M::kRegisters];
  __builtin_memcpy(copy, operands, sizeof(copy));
  for (u32 lane = 0; lane < 32; lane++) {
    copy[0].wide[lane] = (u64)values, copy[1].narrow[lane] = Stored::kLength;
  }
  fragments::store<M, kRows, kColumns>(work, lanes, copy, nullptr);
  Stored::tell(work, operands, values);
}

}  // namespace checks
