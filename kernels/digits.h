// What both versions of sort know of digits. It needs Key.
//
// This is a radix sort. Each pass is a stable sort by one digit, starting with the least
// significant, and moves the keys between their array and a spare one. A pass has three kernels:
//
// 1. countDigits counts each digit in each piece, as counts[digit * pieces + piece].
// 2. scanCounts replaces each count with the sum of those for earlier pieces, and gives each
//    digit's total.
// 3. scatterKeys moves each key past all with a lower digit, and all earlier ones with the same.
#pragma once

#include "elements.h"

using Bits = Key::Bits;

// A byte takes two passes too, so that the keys end in their own array.
constexpr int kDigitBits = sizeof(Bits) == 1 ? 4 : 8;
constexpr int kRadix = 1 << kDigitBits;

// `flip` is all ones for a descending sort, and otherwise zero.
__device__ inline unsigned digitOf(Bits key, int shift, Bits flip) {
  return unsigned((Key::rank(key) ^ flip) >> shift) & (kRadix - 1);
}
