// random on the CPU device.
#include "../draws.h"
#include "../items.h"
#include "lanes.h"

__global__ void drawPieces(Index n, Index pieceLength, unsigned long long seed, Stored* out) {
  if (isSpareLane()) return;
  const Range piece = ownPiece(n, pieceLength);
  const Range counters{piece.begin / kPerCounter, piece.end / kPerCounter};
  using Drawn = Items<Stored, kPerCounter>;
  // The ptx engine is much faster if a lane stores its elements as one vector.
  if (isAligned<Drawn>(out)) {
    forEach(counters, [=](Index counter) {
      Drawn drawn;
      draw(seed, counter, drawn.item);
      reinterpret_cast<Drawn*>(out)[counter] = drawn;
    });
  } else {
    forEach(counters, [=](Index counter) { draw(seed, counter, out + counter * kPerCounter); });
  }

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
