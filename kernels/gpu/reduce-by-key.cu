// reduceByKey on a GPU, as a segmented scan. It needs Key, Element, Total and Operator.
#include "../runs.h"
#include "tiles.h"

// One thread's part of a tile.
struct Stretch {
  Items<Key::Stored, kItems> keys;
  Items<Element::Stored, kItems> values;
  unsigned begins;  // a bit for each item that begins a run
  Runs<int> runs;
};

__device__ inline Stretch loadStretch(const Key::Stored* keys, const Element::Stored* values,
                                      Index first, Index end, Total identity) {
  Stretch own{loadItems(keys, first, end), loadItems(values, first, end), 0, {0, identity}};
  Key::Stored previous = first > 0 && first < end ? keys[first - 1] : 0;
#pragma unroll
  for (int at = 0; at < kItems; at++) {
    if (first + at >= end) continue;
    if (first + at == 0 || keysDiffer(previous, own.keys.item[at])) {
      own.begins |= 1 << at;
      own.runs = {own.runs.begun + 1, identity};
    }
    own.runs.open = Operator{}(own.runs.open, Total(Element::load(own.values.item[at])));
    previous = own.keys.item[at];
  }
  return own;
}

// Counts within a tile have 32 bits, which makes for fewer shuffles.
__device__ inline Runs<Index> extend(Runs<Index> runs, Runs<int> more) {
  return JoinRuns{}(runs, Runs<Index>{more.begun, more.open});
}

// Gives the Runs of each piece.
__global__ void __launch_bounds__(kThreads)
    countRuns(Index n, Index pieceLength, Total identity, const Key::Stored* keys,
              const Element::Stored* values, Index* begun, Total* open) {
  const Range piece = ownPiece(n, pieceLength);
  Runs<Index> runs{0, identity};
  for (Index tile = piece.begin; tile < piece.end; tile += kTile) {
    const Stretch own = loadStretch(keys, values, tile + threadIdx.x * kItems, piece.end, identity);
    runs = extend(runs, offload::blockReduce(own.runs, JoinRuns{}));
  }
  if (threadIdx.x > 0) return;
  begun[blockIdx.x] = runs.begun;
  open[blockIdx.x] = runs.open;
}

// Where a run begins, this writes its key and the total of the run before.
__global__ void __launch_bounds__(kThreads)
    reduceRuns(Index n, Index pieceLength, Total identity, Index room, const Index* begun,
               const Total* open, const Key::Stored* keys, const Element::Stored* values,
               Key::Stored* outKeys, Element::Stored* outValues, Index* runCount) {
  const Index all = sumCounts(gridDim.x, begun);
  if (blockIdx.x == 0 && threadIdx.x == 0) *runCount = all;
  if (all > room) return;

  const Range piece = ownPiece(n, pieceLength);
  Runs<Index> beforeTile =
      foldInBlock(blockIdx.x, Runs<Index>{0, identity}, JoinRuns{}, [=](Index i) {
        return Runs<Index>{begun[i], open[i]};
      });
  for (Index tile = piece.begin; tile < piece.end; tile += kTile) {
    const Index first = tile + threadIdx.x * kItems;
    const Stretch own = loadStretch(keys, values, first, piece.end, identity);
    Runs<int> ofTile;
    const Runs<int> inTile =
        offload::blockExclusiveScan(own.runs, Runs<int>{0, identity}, JoinRuns{}, &ofTile);
    Runs<Index> runs = extend(beforeTile, inTile);
#pragma unroll
    for (int at = 0; at < kItems; at++) {
      if (first + at >= piece.end) continue;
      if (own.begins >> at & 1) {
        if (runs.begun > 0) outValues[runs.begun - 1] = Element::store(runs.open);
        outKeys[runs.begun] = own.keys.item[at];
        runs = {runs.begun + 1, identity};
      }
      runs.open = Operator{}(runs.open, Total(Element::load(own.values.item[at])));
    }
    if (first < n && first + kItems >= n) outValues[runs.begun - 1] = Element::store(runs.open);
    beforeTile = extend(beforeTile, ofTile);
  }
}
