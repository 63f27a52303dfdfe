// What both versions of sort know of digits. It needs Key.
//
// This is a radix sort. Each pass is a stable sort by one digit, starting with the least
// significant, and moves the keys between their array and a spare one. A pass has three kernels:
//
// 1. countDigits counts each digit in each piece, as counts[piece * kRadix + digit].
// 2. scanCounts replaces each count with the sum of those for earlier pieces, and gives each
//    digit's total.
// 3. scatterKeys moves each key past all with a lower digit, and all earlier ones with the same.
#include "pieces.h"

using Bits = Key::Bits;

// A byte takes two passes too, so that the keys end in their own array.
constexpr int kDigitBits = sizeof(Bits) == 1 ? 4 : 8;
constexpr int kRadix = 1 << kDigitBits;

// `flip` is all ones for a descending sort, and otherwise zero.
__device__ inline unsigned digitOf(Bits key, int shift, Bits flip) {
  return unsigned((Key::rank(key) ^ flip) >> shift) & (kRadix - 1);
}

// A block takes so many digits. Each of its threads takes one of them, in a slice of the pieces.
constexpr int kDigitsInBlock = 8;

__global__ void scanCounts(int pieces, Index* counts, Index* totals) {
  __shared__ Index ofSlice[256 / kDigitsInBlock][kDigitsInBlock];
  const int column = threadIdx.x % kDigitsInBlock, digit = blockIdx.x * kDigitsInBlock + column;
  const int slice = threadIdx.x / kDigitsInBlock, slices = blockDim.x / kDigitsInBlock;
  const int begin = pieces * slice / slices, end = pieces * (slice + 1) / slices;
  Index sum = 0;
  for (int piece = begin; piece < end; piece++) sum += counts[piece * kRadix + digit];
  ofSlice[slice][column] = sum;
  __syncthreads();

  sum = 0;
#pragma unroll 1
  for (int earlier = 0; earlier < slice; earlier++) sum += ofSlice[earlier][column];
  for (int piece = begin; piece < end; piece++) {
    const Index count = counts[piece * kRadix + digit];
    counts[piece * kRadix + digit] = sum;
    sum += count;
  }
  if (slice == slices - 1) totals[digit] = sum;
}
