// sort on a GPU, in the passes that digits.h describes. It needs Key and Payload.
#include "../digits.h"
#include "tiles.h"

// A larger tile has more keys for each digit, so its writes are longer. Registers set the limit.
constexpr int kKeys = sizeof(Bits) > 4 || sizeof(Payload) > 4 ? 8 : 16;
constexpr int kSortTile = kThreads * kKeys;
constexpr int kMostWarps = kThreads / 32;

__device__ inline int ownWarp() { return threadIdx.x / offload::warpWidth(); }
__device__ inline int ownLane() { return threadIdx.x % offload::warpWidth(); }

// Each warp has counters of its own, so warps never contend for one.
using Counters = unsigned[kMostWarps][kRadix];

__device__ inline void clear(Counters& counters) {
  for (int at = threadIdx.x; at < kMostWarps * kRadix; at += kThreads) {
    counters[at / kRadix][at % kRadix] = 0;
  }
  __syncthreads();
}

__device__ inline unsigned sumOverWarps(const Counters& counters, int digit) {
  unsigned sum = 0;
  for (int warp = 0; warp < kMostWarps; warp++) sum += counters[warp][digit];
  return sum;
}

__global__ void __launch_bounds__(kThreads)
    countDigits(Index n, Index pieceLength, int shift, Bits flip, const Bits* keys, Index* counts) {
  __shared__ Counters counters;
  clear(counters);
  const Range piece = ownPiece(n, pieceLength);
  for (Index first = piece.begin + threadIdx.x * kItems; first < piece.end; first += kTile) {
    const Items<Bits> items = loadItems(keys, first, piece.end);
#pragma unroll
    for (int at = 0; at < kItems; at++) {
      const unsigned digit = digitOf(items.item[at], shift, flip);
      if (first + at < piece.end) atomicAdd(&counters[ownWarp()][digit], 1u);
    }
  }
  __syncthreads();
  const int digit = threadIdx.x;
  if (digit < kRadix) counts[digit * gridDim.x + blockIdx.x] = sumOverWarps(counters, digit);
}

// A block takes a digit.
__global__ void __launch_bounds__(kThreads) scanCounts(int pieces, Index* counts, Index* totals) {
  Index* const row = counts + blockIdx.x * pieces;
  const Range share = ownShare(pieces);
  Index own = 0, total;
  for (Index piece = share.begin; piece < share.end; piece++) own += row[piece];
  Index before = offload::blockExclusiveScan(own, Index(0), offload::Sum{}, &total);
  for (Index piece = share.begin; piece < share.end; piece++) {
    const Index count = row[piece];
    row[piece] = before;
    before += count;
  }
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

// A bit for each lane: 32 of them on NVIDIA's GPUs, and 64 on AMD's.
using Lanes = decltype(__ballot_sync(0xffffffff, true));

__device__ inline int countLanes(unsigned long long lanes) {
  return __popc(unsigned(lanes)) + __popc(unsigned(lanes >> 32));
}

// The lanes whose digit is the same as this one's, from a vote on each bit.
__device__ inline Lanes peersOf(unsigned digit) {
  Lanes peers = __ballot_sync(0xffffffff, true);
#pragma unroll
  for (int bit = 0; bit < kDigitBits; bit++) {
    const bool isSet = digit >> bit & 1;
    const Lanes set = __ballot_sync(0xffffffff, isSet);
    peers &= isSet ? set : ~set;
  }
  return peers;
}

// How many keys with this digit the warp has had before this one. Atomics would be simpler, but
// would not keep equal keys in order.
__device__ inline unsigned rankInWarp(unsigned digit, unsigned* counters) {
  const Lanes peers = peersOf(digit);
  const int below = countLanes(peers & ((Lanes(1) << ownLane()) - 1));
  const unsigned before = counters[digit];
  __syncwarp();
  if (below == 0) counters[digit] = before + countLanes(peers);
  __syncwarp();
  return before + below;
}

// A block sorts each tile in shared memory first. Keys with one digit are then neighbours, and go
// to global memory together.
__global__ void __launch_bounds__(kThreads)
    scatterKeys(Index n, Index pieceLength, int shift, Bits flip, const Index* counts,
                const Index* totals, const Bits* keys, const Payload* values, Bits* outKeys,
                Payload* outValues) {
  __shared__ Counters counters;
  // Where each digit's keys go, less their place in the sorted tile.
  __shared__ Index offsets[kRadix];
  __shared__ Bits sortedKeys[kSortTile];
  __shared__ Payload sortedValues[kSortTile];

  // A thread also looks after one digit, and knows where its next key goes.
  const int ownDigit = threadIdx.x;
  const bool hasDigit = ownDigit < kRadix;
  Index next = offload::blockExclusiveScan(hasDigit ? totals[ownDigit] : 0, Index(0));
  if (hasDigit) next += counts[ownDigit * gridDim.x + blockIdx.x];

  // A warp has a consecutive part of the tile, and reads it a warp's width at a time.
  const int width = offload::warpWidth();
  const int first = ownWarp() * width * kKeys + ownLane();
  const Range piece = ownPiece(n, pieceLength);
  for (Index tile = piece.begin; tile < piece.end; tile += kSortTile) {
    const int size = lesser<Index>(kSortTile, piece.end - tile);
    Bits own[kKeys];
    unsigned ranks[kKeys];
#pragma unroll
    for (int at = 0; at < kKeys; at++) {
      own[at] = first + at * width < size ? keys[tile + first + at * width] : 0;
    }
    clear(counters);
    // The array's last tile may be short. Its gaps take the highest digit, and so stay at the end.
#pragma unroll
    for (int at = 0; at < kKeys; at++) {
      const unsigned digit = first + at * width < size ? digitOf(own[at], shift, flip) : kRadix - 1;
      ranks[at] = rankInWarp(digit, counters[ownWarp()]);
    }
    __syncthreads();

    // Each counter becomes the place in the tile where that warp's keys with that digit start.
    const unsigned count = hasDigit ? sumOverWarps(counters, ownDigit) : 0;
    unsigned start = offload::blockExclusiveScan(count, 0u);
    if (hasDigit) {
      offsets[ownDigit] = next - start;
      next += count;
      for (int warp = 0; warp < kMostWarps; warp++) {
        const unsigned ofWarp = counters[warp][ownDigit];
        counters[warp][ownDigit] = start;
        start += ofWarp;
      }
    }
    __syncthreads();

#pragma unroll
    for (int at = 0; at < kKeys; at++) {
      if (first + at * width >= size) continue;
      const unsigned place = counters[ownWarp()][digitOf(own[at], shift, flip)] + ranks[at];
      sortedKeys[place] = own[at];
      if (values != nullptr) sortedValues[place] = values[tile + first + at * width];
    }
    __syncthreads();

    for (int place = threadIdx.x; place < size; place += kThreads) {
      const Index target = offsets[digitOf(sortedKeys[place], shift, flip)] + place;
      outKeys[target] = sortedKeys[place];
      if (values != nullptr) outValues[target] = sortedValues[place];
    }
  }
}
