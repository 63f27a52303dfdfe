// sort on the CPU device, in the passes that digits.cu describes. It needs Key and Payload.
//
// The tables are __shared__, since the ptx engine would give a local array to each of its lanes.
#include "../digits.cu"
#include "lanes.h"

__global__ void countDigits(Index n, Index pieceLength, int shift, Bits flip, const Bits* keys,
                            Index* counts) {
  if (!isFirstLane()) return;
  __shared__ unsigned ofDigit[kRadix];
  const Range piece = ownPiece(n, pieceLength);
#pragma unroll 1
  for (int digit = 0; digit < kRadix; digit++) ofDigit[digit] = 0;
  for (Index i = piece.begin; i < piece.end; i++) ofDigit[digitOf(keys[i], shift, flip)]++;
#pragma unroll 1
  for (int digit = 0; digit < kRadix; digit++) {
    counts[blockIdx.x * kRadix + digit] = ofDigit[digit];
  }
}

__global__ void scatterKeys(Index n, Index pieceLength, int shift, Bits flip, const Index* counts,
                            const Index* totals, const Bits* keys, const Payload* values,
                            Bits* outKeys, Payload* outValues) {
  if (!isFirstLane()) return;
  __shared__ Index next[kRadix];
  Index lower = 0;
#pragma unroll 1
  for (int digit = 0; digit < kRadix; digit++) {
    next[digit] = lower + counts[blockIdx.x * kRadix + digit];
    lower += totals[digit];
  }
  const Range piece = ownPiece(n, pieceLength);
  for (Index i = piece.begin; i < piece.end; i++) {
    const Bits key = keys[i];
    const Index target = next[digitOf(key, shift, flip)]++;
    outKeys[target] = key;
    if (values != nullptr) outValues[target] = values[i];
  }
}
