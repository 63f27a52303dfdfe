// cp.async. Every copy is done at once. The operands begin with its destination, source and size.
#pragma once

#include "mbarriers.h"

namespace copies {

// Writes `kBytes` to shared memory. The size says how many come from the source; the rest are
// zeros.
template <u32 kBytes>
OFFLOAD_OUTLINE void padded(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    u8* to = alignedPointer<u8>(work, readAddress<s32>(work, operands, lane), kBytes);
    const u32 size = operands[2].narrow[lane];
    // A source of which nothing is read may be any address.
    const u8* from = alignedPointer<u8>(work, size ? operands[1].wide[lane] : 0, kBytes);
    if (OFFLOAD_LIKELY(size == kBytes)) {
      __builtin_memcpy(to, from, kBytes);
      continue;
    }
    if (size > kBytes) failBecause(work, "it gave cp.async a source larger than the copy");
    __builtin_memset(to, 0, kBytes);
    for (u32 i = 0; i < size; ++i) to[i] = from[i];
  }
}

// Both addresses are the host's. So is a fourth operand, the mbarrier that counts the bytes.
template <bool kHasBarrier>
OFFLOAD_OUTLINE void bulk(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  using Chunk = Vector<u32, 4>;
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    Chunk* to = alignedPointer<Chunk>(work, operands[0].wide[lane]);
    const Chunk* from = alignedPointer<Chunk>(work, operands[1].wide[lane]);
    const u32 size = operands[2].narrow[lane];
    if (size % sizeof(Chunk))
      failBecause(work, "it gave a bulk copy a size that 16 does not divide");
    for (u32 i = 0; i < size / sizeof(Chunk); ++i) to[i] = from[i];
    if constexpr (kHasBarrier) {
      mbarriers::update(work, mbarriers::wordOf(work, operands + 3, lane), 0, 0, -size);
    }
  }
}

}  // namespace copies
