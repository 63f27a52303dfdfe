// select on the CPU device. It needs Element, Tested and keeps(). The tested array is either the
// input or the flags.
#include "lanes.h"

__global__ void countKept(Index n, Index pieceLength, const Tested::Stored* tested, Index* counts) {
  if (isSpareLane()) return;
  const Index count = countWhere(ownPiece(n, pieceLength),
                                 [=](Index i) { return keeps(i, Tested::load(tested[i])); });
  if (isFirstLane()) counts[blockIdx.x] = count;
}

__global__ void copyKept(Index n, Index pieceLength, Index room, const Index* counts,
                         const Tested::Stored* tested, const Element::Bits* input,
                         Element::Bits* out, Index* keptCount) {
  if (!isFirstLane()) return;
  Index next = 0, all = 0;
  for (unsigned piece = 0; piece < gridDim.x; piece++) {
    if (piece == blockIdx.x) next = all;
    all += counts[piece];
  }
  if (blockIdx.x == 0) *keptCount = all;
  if (all > room) return;

  // Every element is written, and the next overwrites it unless it is kept. That spares a branch
  // which the processor could not predict.
  const Range piece = ownPiece(n, pieceLength);
  const Index end = next + counts[blockIdx.x];
  for (Index i = piece.begin; i < piece.end && next < end;) {
    // So many elements cannot lead past this piece's part of the output, even if all are kept.
    const Index stop = lesser(i + (end - next), piece.end);
    for (; i < stop; i++) {
      const bool isKept = keeps(i, Tested::load(tested[i]));
      out[next] = input[i];
      next += isKept;
    }
  }
}
