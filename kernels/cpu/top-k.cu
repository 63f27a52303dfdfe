// topK on the CPU device. Each piece keeps its best candidates in a heap, with the worst on top.
#include "../merge-lists.cu"
#include "lanes.h"

// Once the heap has settled, most stretches of this many elements hold nothing for it.
constexpr int kStretch = 512;

struct Heap {
  Bits* keys;
  unsigned* indices;

  __device__ Candidate get(Index at) const { return {keys[at], indices[at]}; }
  __device__ void set(Index at, Candidate candidate) const {
    keys[at] = candidate.key;
    indices[at] = candidate.index;
  }

  // Puts a candidate in place of the one at `at`, and lets it sink.
  __device__ void sink(Index at, Index size, Candidate candidate) const {
    for (Index child; (child = 2 * at + 1) < size; at = child) {
      if (child + 1 < size && isBetter(get(child), get(child + 1))) child++;
      if (!isBetter(candidate, get(child))) break;
      set(at, get(child));
    }
    set(at, candidate);
  }

  __device__ void arrange(Index size) const {
    for (Index at = size / 2 - 1; at >= 0; at--) sink(at, size, get(at));
  }

  // Leaves the best first.
  __device__ void sort(Index size) const {
    while (--size > 0) {
      const Candidate last = get(size);
      set(size, get(0));
      sink(0, size, last);
    }
  }
};

// Writes the sorted list for `range` of one row.
__device__ inline void listBest(const Bits* row, Range range, Index size, Bits flip, Heap heap) {
  const auto keyAt = [=](Index i) { return keyOf(row[i], flip); };
  if (isFirstLane()) {
#pragma unroll 1
    for (Index at = 0; at < size; at++) {
      heap.set(at, {keyAt(range.begin + at), unsigned(range.begin + at)});
    }
    heap.arrange(size);
  }
  for (Index begin = range.begin + size; begin < range.end; begin += kStretch) {
    const Range stretch{begin, lesser(begin + kStretch, range.end)};
    meetLanes();
    Bits worst = heap.keys[0];
    meetLanes();
    // A later element must have a lesser key to get in, since a tie goes to the lower index.
    const Index better = countWhere(stretch, [=](Index i) { return keyAt(i) < worst; });
    if (better == 0 || !isFirstLane()) continue;
#pragma unroll 1
    for (Index i = stretch.begin; i < stretch.end; i++) {
      if (keyAt(i) >= worst) continue;
      heap.sink(0, size, {keyAt(i), unsigned(i)});
      worst = heap.keys[0];
    }
  }
  if (isFirstLane()) heap.sort(size);
}

// The pieces here are ranges of lists, since there may be very many short rows.
__global__ void makeLists(Index n, Index pieceLength, Index rowLength, Index k, Index span,
                          Bits flip, const Bits* input, Bits* keys, unsigned* indices) {
  if (isSpareLane()) return;
  const Lists lists{rowLength, k, span};
  const Range piece = ownPiece(n, pieceLength);
  for (Index number = piece.begin; number < piece.end; number++) {
    const Index row = number / lists.perRow(), list = number % lists.perRow();
    const Index start = lists.start(row, list);
    listBest(input + row * rowLength, {list * span, lesser((list + 1) * span, rowLength)},
             lists.length(list), flip, {keys + start, indices + start});
  }
}
