// select on a GPU. It needs Element, Tested and keeps(). The tested array is either the input or
// the flags.
#include "tiles.h"

// A bit for each of the thread's items that is kept.
__device__ inline unsigned keptItems(const Tested::Stored* tested, Index first, Index end) {
  const Items<Tested::Stored, kItems> items = loadItems(tested, first, end);
  unsigned kept = 0;
#pragma unroll
  for (int at = 0; at < kItems; at++) {
    if (first + at < end && keeps(first + at, Tested::load(items.item[at]))) kept |= 1 << at;
  }
  return kept;
}

__global__ void __launch_bounds__(kThreads)
    countKept(Index n, Index pieceLength, const Tested::Stored* tested, Index* counts) {
  const Range piece = ownPiece(n, pieceLength);
  Index count = 0;
  for (Index first = piece.begin + threadIdx.x * kItems; first < piece.end; first += kTile) {
    count += __popc(keptItems(tested, first, piece.end));
  }
  count = offload::blockReduce(count);
  if (threadIdx.x == 0) counts[blockIdx.x] = count;
}

__global__ void __launch_bounds__(kThreads)
    copyKept(Index n, Index pieceLength, Index room, const Index* counts,
             const Tested::Stored* tested, const Element::Bits* input, Element::Bits* out,
             Index* keptCount) {
  // A tile's kept elements are gathered here, so that a warp writes neighbouring ones.
  __shared__ Element::Bits gathered[kTile];
  const Index all = sumCounts(gridDim.x, counts);
  if (blockIdx.x == 0 && threadIdx.x == 0) *keptCount = all;
  if (all > room) return;

  const Range piece = ownPiece(n, pieceLength);
  Index next = sumCounts(blockIdx.x, counts);
  const Index end = next + counts[blockIdx.x];
  for (Index tile = piece.begin; tile < piece.end; tile += kTile) {
    const Index first = tile + threadIdx.x * kItems;
    const unsigned kept = keptItems(tested, first, piece.end);
    const Items<Element::Bits, kItems> items = loadItems(input, first, piece.end);
    int count;
    // The scan's barriers also keep the last tile's readers of `gathered` from these writers.
    int place = offload::blockExclusiveScan<int>(__popc(kept), 0, offload::Sum{}, &count);
#pragma unroll
    for (int at = 0; at < kItems; at++) {
      if (kept >> at & 1) gathered[place++] = items.item[at];
    }
    __syncthreads();
    // An expression that answers differently the second time must not lead past the output.
    for (int at = threadIdx.x; at < count && next + at < end; at += kThreads) {
      out[next + at] = gathered[at];
    }
    next += count;
  }
}
