// Every algorithm cuts its array into pieces of one length, and gives each block one of them.
// A first kernel sums up each piece. A second then knows what came before its own piece, so no
// block ever waits for another, and the result does not depend on the order in which blocks run.
#pragma once

#include "elements.h"

struct Range {
  Index begin, end;
};

template <class T>
__device__ inline T lesser(T a, T b) {
  return b < a ? b : a;
}

// This block's piece of `n` elements.
__device__ inline Range ownPiece(Index n, Index pieceLength) {
  const Index begin = blockIdx.x * pieceLength;
  return {begin, lesser(begin + pieceLength, n)};
}
