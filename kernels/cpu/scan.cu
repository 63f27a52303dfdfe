// scan on the CPU device. reducePieces runs first, so each piece knows the total before it.
#include "reduce.cu"

__global__ void scanPieces(Index n, Index pieceLength, Total identity, bool isExclusive,
                           const Total* totals, const Element::Stored* input,
                           Element::Stored* out) {
  if (!isFirstLane()) return;
  const Range piece = ownPiece(n, pieceLength);
  Total total = foldTotals(blockIdx.x, identity, totals);
  // Each element is read before its place is written, so `out` may be `input`.
  if (isExclusive) {
    for (Index i = piece.begin; i < piece.end; i++) {
      const Total value = Element::load(input[i]);
      out[i] = Element::store(total);
      total = Operator{}(total, value);
    }
  } else {
    for (Index i = piece.begin; i < piece.end; i++) {
      total = Operator{}(total, Total(Element::load(input[i])));
      out[i] = Element::store(total);
    }
  }
}
