// sort on a GPU, in the passes that digits.cu describes. It needs Key and Payload.
#include "../digits.cu"
#include "tiles.h"

// A larger tile has more keys for each digit, so its writes are longer. Registers set the limit.
constexpr int kKeys = sizeof(Bits) > 4 || sizeof(Payload) > 4 ? 8 : 16;
constexpr int kSortTile = kThreads * kKeys;

// Threads count in teams of 32, each with tables of its own. A team is a warp or half of one, so
// __syncwarp is all that it needs.
constexpr int kTeamSize = 32;
constexpr int kTeams = kThreads / kTeamSize;

__device__ inline int ownTeam() { return threadIdx.x / kTeamSize; }
__device__ inline int ownLane() { return threadIdx.x % kTeamSize; }

template <class T>
__device__ inline void clear(T (&tables)[kTeams][kRadix]) {
  for (int digit = ownLane(); digit < kRadix; digit += kTeamSize) tables[ownTeam()][digit] = 0;
}

template <class T>
__device__ inline unsigned sumOverTeams(T (&counters)[kTeams][kRadix], int digit) {
  unsigned sum = 0;
  for (int team = 0; team < kTeams; team++) sum += counters[team][digit];
  return sum;
}

__global__ void __launch_bounds__(kThreads)
    countDigits(Index n, Index pieceLength, int shift, Bits flip, const Bits* keys, Index* counts) {
  __shared__ unsigned counters[kTeams][kRadix];
  clear(counters);
  __syncwarp();
  const Range piece = ownPiece(n, pieceLength);
  for (Index first = piece.begin + threadIdx.x * kItems; first < piece.end; first += kTile) {
    const Items<Bits, kItems> items = loadItems(keys, first, piece.end);
#pragma unroll
    for (int at = 0; at < kItems; at++) {
      const unsigned digit = digitOf(items.item[at], shift, flip);
      if (first + at < piece.end) atomicAdd(&counters[ownTeam()][digit], 1u);
    }
  }
  __syncthreads();
  const int digit = threadIdx.x;
  if (digit < kRadix) counts[blockIdx.x * kRadix + digit] = sumOverTeams(counters, digit);
}

// How many keys with this digit the team has had before this one. An atomicAdd would not keep equal
// keys in order. So the lanes with one digit first find each other, by setting their bits in a
// word.
__device__ inline unsigned rankInTeam(unsigned short& counter, unsigned& lanes) {
  atomicOr(&lanes, 1u << ownLane());
  __syncwarp();
  const unsigned peers = lanes, before = counter;
  const int below = __popc(peers & ((1u << ownLane()) - 1));
  __syncwarp();
  if (below == 0) {
    counter = before + __popc(peers);
    lanes = 0;
  }
  __syncwarp();
  return before + below;
}

// A block sorts each tile in shared memory first. Keys with one digit are then neighbours, and go
// to global memory together.
__global__ void __launch_bounds__(kThreads)
    scatterKeys(Index n, Index pieceLength, int shift, Bits flip, const Index* counts,
                const Index* totals, const Bits* keys, const Payload* values, Bits* outKeys,
                Payload* outValues) {
  __shared__ unsigned short counters[kTeams][kRadix];
  __shared__ unsigned lanes[kTeams][kRadix];
  // Where each digit's keys go, less their place in the sorted tile.
  __shared__ Index offsets[kRadix];
  __shared__ Bits sortedKeys[kSortTile];
  __shared__ Payload sortedValues[kSortTile];

  // A thread also looks after one digit, and knows where its next key goes.
  const int ownDigit = threadIdx.x;
  const bool hasDigit = ownDigit < kRadix;
  Index next = offload::blockExclusiveScan(hasDigit ? totals[ownDigit] : 0, Index(0));
  if (hasDigit) next += counts[blockIdx.x * kRadix + ownDigit];

  // A team has a consecutive part of the tile, and reads it 32 keys at a time.
  const int first = ownTeam() * kTeamSize * kKeys + ownLane();
  clear(lanes);
  const Range piece = ownPiece(n, pieceLength);
  for (Index tile = piece.begin; tile < piece.end; tile += kSortTile) {
    const int size = lesser<Index>(kSortTile, piece.end - tile);
    Bits own[kKeys];
    unsigned ranks[kKeys];
#pragma unroll
    for (int at = 0; at < kKeys; at++) {
      own[at] = first + at * kTeamSize < size ? keys[tile + first + at * kTeamSize] : 0;
    }
    clear(counters);
    __syncwarp();
    // The array's last tile may be short. Its gaps take the highest digit, and so stay at the end.
#pragma unroll
    for (int at = 0; at < kKeys; at++) {
      const unsigned digit =
          first + at * kTeamSize < size ? digitOf(own[at], shift, flip) : kRadix - 1;
      ranks[at] = rankInTeam(counters[ownTeam()][digit], lanes[ownTeam()][digit]);
    }
    __syncthreads();

    // Each counter becomes the place in the tile where that team's keys with that digit start.
    const unsigned count = hasDigit ? sumOverTeams(counters, ownDigit) : 0;
    unsigned start = offload::blockExclusiveScan(count, 0u);
    if (hasDigit) {
      offsets[ownDigit] = next - start;
      next += count;
      for (int team = 0; team < kTeams; team++) {
        const unsigned ofTeam = counters[team][ownDigit];
        counters[team][ownDigit] = start;
        start += ofTeam;
      }
    }
    __syncthreads();

#pragma unroll
    for (int at = 0; at < kKeys; at++) {
      if (first + at * kTeamSize >= size) continue;
      const unsigned place = counters[ownTeam()][digitOf(own[at], shift, flip)] + ranks[at];
      sortedKeys[place] = own[at];
      if (values != nullptr) sortedValues[place] = values[tile + first + at * kTeamSize];
    }
    __syncthreads();

    for (int place = threadIdx.x; place < size; place += kThreads) {
      const Index target = offsets[digitOf(sortedKeys[place], shift, flip)] + place;
      outKeys[target] = sortedKeys[place];
      if (values != nullptr) outValues[target] = sortedValues[place];
    }
  }
}
