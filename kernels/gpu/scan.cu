// scan on a GPU. reducePieces runs first, so each piece knows the total before it.
#include "reduce.cu"

// A thread writes only the elements that it has read, so `out` may be `input`.
__global__ void __launch_bounds__(kThreads)
    scanPieces(Index n, Index pieceLength, Total identity, bool isExclusive, const Total* totals,
               const Stored* input, Stored* out) {
  const Range piece = ownPiece(n, pieceLength);
  Total beforeTile = foldTotals(blockIdx.x, identity, totals);
  Items<Stored, kItems> ahead = loadItems(input, piece.begin + threadIdx.x * kItems, piece.end);
  for (Index tile = piece.begin; tile < piece.end; tile += kTile) {
    const Index first = tile + threadIdx.x * kItems;
    Items<Stored, kItems> items = ahead;
    // The next tile is on its way while the block waits at this one's barriers.
    ahead = loadItems(input, first + kTile, piece.end);

    Total ofTile;
    const Total own = foldItems(identity, items, first, piece.end);
    const Total inTile = offload::blockExclusiveScan(own, identity, Operator{}, &ofTile);
    Total total = Operator{}(beforeTile, inTile);
#pragma unroll
    for (int at = 0; at < kItems; at++) {
      const Total before = total;
      if (first + at < piece.end) total = Operator{}(total, Total(Element::load(items.item[at])));
      items.item[at] = Element::store(isExclusive ? before : total);
    }
    storeItems(out, first, piece.end, items);
    beforeTile = Operator{}(beforeTile, ofTile);
  }
}
