// topK on a GPU, in one pass over the input. A block collects the elements that beat the worst of
// its best so far. When it runs short of room, it sorts them and drops all but the best.
#include "../merge-lists.cu"
#include "tiles.h"

constexpr int kStepItems = 4;
constexpr int kStep = kThreads * kStepItems;
// There is room for the longest list that lib/algorithms/top-k.ts asks for, and one step more.
constexpr int kLongestList = 1024;
constexpr int kRoom = kLongestList + kStep;

struct Collection {
  Bits keys[kRoom];
  unsigned indices[kRoom];

  __device__ Candidate get(int at) const { return {keys[at], indices[at]}; }
  __device__ void set(int at, Candidate candidate) {
    keys[at] = candidate.key;
    indices[at] = candidate.index;
  }

  // A bitonic sort by the whole block, with the best first. Every exchange puts the better one at
  // the lower place, so the places past `count` can be left out, as if they held the very worst.
  __device__ void sort(int count) {
    for (int size = 2; size < 2 * count; size *= 2) {
      for (int gap = size / 2; gap > 0; gap /= 2) {
        __syncthreads();
        for (int pair = threadIdx.x; pair < count; pair += kThreads) {
          const int low = 2 * pair - (pair & (gap - 1));
          // The first step of a merge pairs the two halves end to end.
          const int high = 2 * gap == size ? low ^ (size - 1) : low + gap;
          if (high >= count) continue;
          const Candidate first = get(low), second = get(high);
          if (!isBetter(second, first)) continue;
          set(low, second);
          set(high, first);
        }
      }
    }
    __syncthreads();
  }
};

// Leaves the best `size` of a range of one row at the start of `found`, in order.
__device__ inline void listBest(const Bits* row, Range range, int size, Bits flip,
                                Collection& found) {
  int count = 0;
  bool hasWorst = false;
  Bits worst = 0;
  auto ahead = loadItems<kStepItems>(row, range.begin + threadIdx.x * kStepItems, range.end);
  for (Index step = range.begin; step < range.end; step += kStep) {
    const Index first = step + threadIdx.x * kStepItems;
    const Items<Bits, kStepItems> items = ahead;
    // The next step's items are on their way while the block waits at this one's barriers.
    ahead = loadItems<kStepItems>(row, first + kStep, range.end);

    // A later element must have a lesser key to get in, since a tie goes to the lower index.
    unsigned wanted = 0;
#pragma unroll
    for (int at = 0; at < kStepItems; at++) {
      const bool isGood = !hasWorst || keyOf(items.item[at], flip) < worst;
      if (first + at < range.end && isGood) wanted |= 1 << at;
    }
    int added;
    int place = count + offload::blockExclusiveScan<int>(__popc(wanted), 0, offload::Sum{}, &added);
#pragma unroll
    for (int at = 0; at < kStepItems; at++) {
      if (wanted >> at & 1) found.set(place++, {keyOf(items.item[at], flip), unsigned(first + at)});
    }
    count += added;

    // The first sort comes early, to have a key to beat.
    const bool isLast = step + kStep >= range.end;
    if (isLast || count + kStep > kRoom || (!hasWorst && count >= size)) {
      found.sort(count);
      count = size;
      hasWorst = true;
      worst = found.keys[size - 1];
    }
  }
}

// The pieces here are ranges of lists, since there may be very many short rows.
__global__ void __launch_bounds__(kThreads)
    makeLists(Index n, Index pieceLength, Index rowLength, Index k, Index span, Bits flip,
              const Bits* input, Bits* keys, unsigned* indices) {
  __shared__ Collection found;
  const Lists lists{rowLength, k, span};
  const Range piece = ownPiece(n, pieceLength);
  for (Index number = piece.begin; number < piece.end; number++) {
    const Index row = number / lists.perRow(), list = number % lists.perRow();
    const int size = lists.length(list);
    listBest(input + row * rowLength, {list * span, lesser((list + 1) * span, rowLength)}, size,
             flip, found);
    // The next list's scan has barriers, so nothing overwrites these before they are read.
    const Index start = lists.start(row, list);
    for (int at = threadIdx.x; at < size; at += kThreads) {
      keys[start + at] = found.keys[at];
      indices[start + at] = found.indices[at];
    }
  }
}
