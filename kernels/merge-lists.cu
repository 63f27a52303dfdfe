// The end of topK, on every device. It needs Element.
//
// Each piece of a row has left a sorted list of its best k candidates. Neighbouring lists are
// merged, and cut to k, until each row has one.
#include "pieces.h"

using Bits = Element::Bits;

struct Candidate {
  Bits key;
  unsigned index;
};

// The best element has the least key. `flip` is all ones if the largest is the best.
__device__ inline Bits keyOf(Bits element, Bits flip) { return Element::rank(element) ^ flip; }

// No two candidates of a row are equal, so the result does not depend on the order of the work.
__device__ inline bool isBetter(Candidate a, Candidate b) {
  return a.key < b.key || (a.key == b.key && a.index < b.index);
}

// Where the lists lie, when each stands for `span` elements of its row.
struct Lists {
  Index rowLength, k, span;

  __device__ Index perRow() const { return (rowLength + span - 1) / span; }
  __device__ Index room() const { return lesser(k, span); }
  __device__ Index start(Index row, Index list) const { return (row * perRow() + list) * room(); }
  // A row's last list may be short. One past that has a length of zero or less.
  __device__ Index length(Index list) const { return lesser(room(), rowLength - list * span); }
};

// A thread takes a candidate. Its new place is its old one, plus the number of better candidates in
// the other list, which a binary search finds.
__global__ void mergeLists(Index n, Index pieceLength, Index rowLength, Index k, Index span,
                           const Bits* keys, const unsigned* indices, Bits* mergedKeys,
                           unsigned* mergedIndices) {
  const Lists lists{rowLength, k, span}, merged{rowLength, k, 2 * span};
  const Range piece = ownPiece(n, pieceLength);
  for (Index at = piece.begin + threadIdx.x; at < piece.end; at += blockDim.x) {
    const Index place = at % lists.room(), number = at / lists.room();
    const Index list = number % lists.perRow(), row = number / lists.perRow();
    if (place >= lists.length(list)) continue;
    const Candidate own{keys[at], indices[at]};
    const Index other = lists.start(row, list ^ 1);
    Index low = 0, high = lists.length(list ^ 1);
    while (low < high) {
      const Index middle = (low + high) / 2;
      if (isBetter({keys[other + middle], indices[other + middle]}, own)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (place + low >= k) continue;
    const Index target = merged.start(row, list / 2) + place + low;
    mergedKeys[target] = own.key;
    mergedIndices[target] = own.index;
  }
}

// A key has lost a NaN's bits, so the values come from the input.
__global__ void gatherBest(Index n, Index pieceLength, Index rowLength, Index k, const Bits* input,
                           const unsigned* best, Bits* values, unsigned* indices) {
  const Range piece = ownPiece(n, pieceLength);
  for (Index at = piece.begin + threadIdx.x; at < piece.end; at += blockDim.x) {
    values[at] = input[at / k * rowLength + best[at]];
    indices[at] = best[at];
  }
}
