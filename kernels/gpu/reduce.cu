// reduce on a GPU. It needs Element, Total, Operator and kCommutes.
//
// It has no atomics, whose order would change the rounding of a sum from run to run.
#include "tiles.h"

using Stored = Element::Stored;

// Adds a thread's items to `total`.
__device__ inline Total foldItems(Total total, Items<Stored, kItems> items, Index first,
                                  Index end) {
#pragma unroll
  for (int at = 0; at < kItems; at++) {
    if (first + at < end) total = Operator{}(total, Total(Element::load(items.item[at])));
  }
  return total;
}

__global__ void __launch_bounds__(kThreads)
    reducePieces(Index n, Index pieceLength, Total identity, const Stored* input, Total* totals) {
  const Range piece = ownPiece(n, pieceLength);
  Total total = identity;
  for (Index tile = piece.begin; tile < piece.end; tile += kTile) {
    const Index first = tile + threadIdx.x * kItems;
    const Items<Stored, kItems> items = loadItems(input, first, piece.end);
    if (kCommutes) {
      // The order is free, so each thread keeps its own total until the end.
      total = foldItems(total, items, first, piece.end);
    } else {
      const Total own = foldItems(identity, items, first, piece.end);
      total = Operator{}(total, offload::blockReduce(own, Operator{}));
    }
  }
  if (kCommutes) total = offload::blockReduce(total, Operator{});
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

// The total of the first `count` pieces.
__device__ inline Total foldTotals(int count, Total identity, const Total* totals) {
  return foldInBlock(count, identity, Operator{}, [=](Index i) { return totals[i]; });
}

__global__ void __launch_bounds__(kThreads)
    reduceTotals(int pieces, Total identity, const Total* totals, Total* result) {
  const Total total = foldTotals(pieces, identity, totals);
  if (threadIdx.x == 0) *result = total;
}
