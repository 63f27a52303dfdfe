// reduceByKey on the CPU device. It needs Key, Element, Total and Operator.
#include "../runs.h"
#include "lanes.h"

// Gives the Runs of each piece.
__global__ void countRuns(Index n, Index pieceLength, Total identity, const Key::Stored* keys,
                          const Element::Stored* values, Index* begun, Total* open) {
  if (isSpareLane()) return;
  const Range piece = ownPiece(n, pieceLength);
  // The very first element begins a run, and has no key before it to look at.
  const bool isStart = piece.begin == 0 && n > 0;
  const auto begins = [=](Index i) { return keysDiffer(keys[i - 1], keys[i]); };
  const Index count = isStart + countWhere({piece.begin + isStart, piece.end}, begins);
  if (!isFirstLane()) return;

  Index last = count > 0 ? piece.end - 1 : piece.begin;
  while (last > piece.begin && !begins(last)) last--;
  begun[blockIdx.x] = count;
  open[blockIdx.x] = foldInOrder({last, piece.end}, identity, Operator{},
                                 [=](Index i) { return Total(Element::load(values[i])); });
}

// Where a run begins, this writes its key and the total of the run before.
__global__ void reduceRuns(Index n, Index pieceLength, Total identity, Index room,
                           const Index* begun, const Total* open, const Key::Stored* keys,
                           const Element::Stored* values, Key::Stored* outKeys,
                           Element::Stored* outValues, Index* runCount) {
  if (!isFirstLane()) return;
  Runs<Index> runs{0, identity}, all = runs;
#pragma unroll 1
  for (unsigned piece = 0; piece < gridDim.x; piece++) {
    if (piece == blockIdx.x) runs = all;
    all = JoinRuns{}(all, Runs<Index>{begun[piece], open[piece]});
  }
  if (blockIdx.x == 0) *runCount = all.begun;
  if (all.begun > room || n == 0) return;

  const Range piece = ownPiece(n, pieceLength);
  Key::Stored previous = keys[piece.begin > 0 ? piece.begin - 1 : 0];
  if (piece.begin == 0) outKeys[runs.begun++] = previous;
  for (Index i = piece.begin; i < piece.end; i++) {
    const Key::Stored key = keys[i];
    if (keysDiffer(previous, key)) {
      outValues[runs.begun - 1] = Element::store(runs.open);
      outKeys[runs.begun++] = previous = key;
      runs.open = identity;
    }
    runs.open = Operator{}(runs.open, Total(Element::load(values[i])));
  }
  if (piece.end == n) outValues[runs.begun - 1] = Element::store(runs.open);
}
