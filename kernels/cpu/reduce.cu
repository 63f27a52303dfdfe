// reduce on the CPU device. It needs Element, Total, Operator and kCommutes.
#include "lanes.h"

__global__ void reducePieces(Index n, Index pieceLength, Total identity,
                             const Element::Stored* input, Total* totals) {
  if (kCommutes ? isSpareLane() : !isFirstLane()) return;
  const Range piece = ownPiece(n, pieceLength);
  const auto get = [=](Index i) { return Total(Element::load(input[i])); };
  const Total total = kCommutes ? foldInLanes(piece, identity, Operator{}, get)
                                : foldInOrder(piece, identity, Operator{}, get);
  if (isFirstLane()) totals[blockIdx.x] = total;
}

// The total of the first `count` pieces.
__device__ inline Total foldTotals(int count, Total identity, const Total* totals) {
  return foldInOrder({0, count}, identity, Operator{}, [=](Index i) { return totals[i]; });
}

__global__ void reduceTotals(int pieces, Total identity, const Total* totals, Total* result) {
  if (isFirstLane()) *result = foldTotals(pieces, identity, totals);
}
