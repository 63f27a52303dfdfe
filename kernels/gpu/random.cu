// random on a GPU. A thread takes a counter, and stores its elements as one vector.
#include "../draws.h"
#include "tiles.h"

__global__ void __launch_bounds__(kThreads)
    drawPieces(Index n, Index pieceLength, unsigned long long seed, Stored* out) {
  const Range piece = ownPiece(n, pieceLength);
  for (Index first = piece.begin + threadIdx.x * kPerCounter; first < piece.end;
       first += kThreads * kPerCounter) {
    Items<Stored, kPerCounter> drawn;
    draw(seed, first / kPerCounter, drawn.item);
    storeItems(out, first, piece.end, drawn);
  }
}
