// random on the CPU device.
#include "../draws.h"
#include "lanes.h"

__global__ void drawPieces(Index n, Index pieceLength, unsigned long long seed, Stored* out) {
  if (isSpareLane()) return;
  const Range piece = ownPiece(n, pieceLength);
  const Range counters{piece.begin / kPerCounter, piece.end / kPerCounter};
  forEach(counters, [=](Index counter) { draw(seed, counter, out + counter * kPerCounter); });

  // The array may end within a counter's elements.
  const Index rest = counters.end * kPerCounter;
  if (!isFirstLane() || rest == piece.end) return;
  Stored drawn[kPerCounter];
  draw(seed, counters.end, drawn);
#pragma unroll
  for (int at = 0; at < kPerCounter; at++) {
    if (rest + at < piece.end) out[rest + at] = drawn[at];
  }
}
