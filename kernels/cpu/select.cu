// select on the CPU device. It needs Element, Tested and keeps(). The tested array is either the
// input or the flags.
#include "lanes.h"

using Bits = Element::Bits;

__global__ void countKept(Index n, Index pieceLength, const Tested::Stored* tested, Index* counts) {
  if (isSpareLane()) return;
  const Index count = countWhere(ownPiece(n, pieceLength),
                                 [=](Index i) { return keeps(i, Tested::load(tested[i])); });
  if (isFirstLane()) counts[blockIdx.x] = count;
}

// Copies the `count` elements of a piece that are kept, and writes nothing past those. Every
// element is written, and the next overwrites it unless it is kept. That spares a branch which the
// processor could not predict.
__device__ inline void compact(Range piece, Index count, const Tested::Stored* tested,
                               const Bits* input, Bits* out) {
  const auto isKept = [=](Index i) { return keeps(i, Tested::load(tested[i])); };
  Index i = piece.begin, next = 0;
#ifndef __OFFLOAD_CXX__
  // The ptx engine would make a branch of the test all the same, so its lanes vote instead.
#pragma unroll 1
  for (; i + kLanes <= piece.end && next + kLanes <= count; i += kLanes) {
    const unsigned votes = __ballot_sync(0xffffffff, isKept(i + threadIdx.x));
    if (isFirstLane()) {
      Index place = next;
#pragma unroll
      for (int lane = 0; lane < kLanes; lane++) {
        out[place] = input[i + lane];
        place += votes >> lane & 1;
      }
    }
    next += __popc(votes);
  }
#endif
  if (!isFirstLane()) return;
#pragma unroll 1
  for (; i < piece.end && next < count; i++) {
    const bool stays = isKept(i);
    out[next] = input[i];
    next += stays;
  }
}

__global__ void copyKept(Index n, Index pieceLength, Index room, const Index* counts,
                         const Tested::Stored* tested, const Bits* input, Bits* out,
                         Index* keptCount) {
  if (isSpareLane()) return;
  Index before = 0, all = 0;
#pragma unroll 1
  for (unsigned piece = 0; piece < gridDim.x; piece++) {
    if (piece == blockIdx.x) before = all;
    all += counts[piece];
  }
  if (blockIdx.x == 0 && isFirstLane()) *keptCount = all;
  if (all > room) return;
  compact(ownPiece(n, pieceLength), counts[blockIdx.x], tested, input, out + before);
}
