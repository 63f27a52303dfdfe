// Correct uses of CUB, each of which takes 1,024 words in a block of 64 threads.
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cub/warp/warp_store.cuh>

using namespace cub;

struct Less {
  __device__ bool operator()(unsigned a, unsigned b) const { return a < b; }
};

// Two words for each thread, which go back where they came from.
struct Items {
  __device__ Items(unsigned* out) : out(out) { LoadDirectBlocked(threadIdx.x, out, at); }
  __device__ ~Items() { StoreDirectBlocked(threadIdx.x, out, at); }
  unsigned* out;
  unsigned at[2];
};

template <BlockReduceAlgorithm kAlgorithm>
__device__ __forceinline__ void reduce(unsigned* out) {
  using Reduce = BlockReduce<unsigned, 64, kAlgorithm>;
  __shared__ typename Reduce::TempStorage storage;
  const unsigned whole = Reduce(storage).Sum(out[threadIdx.x]);
  __syncthreads();
  const unsigned part = Reduce(storage).Sum(out[threadIdx.x], 41);
  if (threadIdx.x == 0) out[64] = whole, out[65] = part;
}

template <BlockScanAlgorithm kAlgorithm>
__device__ __forceinline__ void scan(unsigned* out) {
  using Scan = BlockScan<unsigned, 64, kAlgorithm>;
  __shared__ typename Scan::TempStorage storage;
  Items items(out);
  Scan(storage).InclusiveSum(items.at, items.at);
}

__device__ __forceinline__ void radixSort(unsigned* out) {
  using Sort = BlockRadixSort<unsigned, 64, 2>;
  __shared__ Sort::TempStorage storage;
  Items items(out);
  Sort(storage).Sort(items.at);
}

__device__ __forceinline__ void mergeSort(unsigned* out) {
  using Sort = BlockMergeSort<unsigned, 64, 2>;
  __shared__ Sort::TempStorage storage;
  Items items(out);
  Sort(storage).Sort(items.at, Less());
}

template <BlockLoadAlgorithm kLoad, BlockStoreAlgorithm kStore>
__device__ __forceinline__ void copy(unsigned* out) {
  using Load = BlockLoad<unsigned, 64, 4, kLoad>;
  using Store = BlockStore<unsigned, 64, 4, kStore>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Store::TempStorage store;
  } storage;
  unsigned items[4];
  Load(storage.load).Load(out, items);
  __syncthreads();
  Store(storage.store).Store(out + 256, items);
}

__device__ __forceinline__ void exchange(unsigned* out) {
  using Exchange = BlockExchange<unsigned, 64, 2>;
  __shared__ Exchange::TempStorage storage;
  Items items(out);
  Exchange(storage).BlockedToStriped(items.at, items.at);
}

template <BlockHistogramAlgorithm kAlgorithm>
__device__ __forceinline__ void histogram(unsigned* out) {
  using Histogram = BlockHistogram<unsigned, 64, 2, 16, kAlgorithm>;
  __shared__ typename Histogram::TempStorage storage;
  __shared__ unsigned bins[16];
  unsigned items[] = {out[threadIdx.x] % 16, out[64 + threadIdx.x] % 16};
  Histogram(storage).Histogram(items, bins);
  __syncthreads();
  if (threadIdx.x < 16) out[128 + threadIdx.x] = bins[threadIdx.x];
}

__device__ __forceinline__ void discontinuity(unsigned* out) {
  using Discontinuity = BlockDiscontinuity<unsigned, 64>;
  __shared__ Discontinuity::TempStorage storage;
  Items items(out);
  unsigned heads[2], tails[2];
  Discontinuity(storage).FlagHeadsAndTails(heads, tails, items.at, Less());
  for (int i = 0; i < 2; i++) items.at[i] = 2 * heads[i] + tails[i];
}

__device__ __forceinline__ void difference(unsigned* out) {
  using Difference = BlockAdjacentDifference<unsigned, 64>;
  __shared__ Difference::TempStorage storage;
  Items items(out);
  Difference(storage).SubtractLeft(items.at, items.at,
                                   [](unsigned a, unsigned b) { return a ^ b; });
}

// A width that is no power of two goes through shared memory.
template <int kLanes>
__device__ __forceinline__ void warpSums(unsigned* out) {
  __shared__ typename WarpReduce<unsigned, kLanes>::TempStorage reducing[2];
  __shared__ typename WarpScan<unsigned, kLanes>::TempStorage scanning[2];
  const int i = threadIdx.x, warp = i / 32;
  if (i % 32 >= kLanes) return;
  const unsigned total = WarpReduce<unsigned, kLanes>(reducing[warp]).Sum(out[i]);
  if (i % 32 == 0) out[64 + warp] = total;
  WarpScan<unsigned, kLanes>(scanning[warp]).InclusiveSum(out[i], out[i]);
}

__device__ __forceinline__ void warpSort(unsigned* out) {
  using Load = WarpLoad<unsigned, 2, WARP_LOAD_TRANSPOSE, 16>;
  using Sort = WarpMergeSort<unsigned, 2, 16>;
  using Store = WarpStore<unsigned, 2, WARP_STORE_TRANSPOSE, 16>;
  __shared__ Load::TempStorage loading[4];
  __shared__ Sort::TempStorage sorting[4];
  __shared__ Store::TempStorage storing[4];
  const int part = threadIdx.x / 16;
  unsigned items[2];
  Load(loading[part]).Load(out + 32 * part, items);
  Sort(sorting[part]).Sort(items, Less());
  Store(storing[part]).Store(out + 32 * part, items);
}

__device__ void clear(unsigned* words) {
  words[threadIdx.x] = 0;  // race
}

// This one is faulty: it uses the storage again with no barrier.
__device__ __forceinline__ void reuse(unsigned* out) {
  __shared__ union {
    BlockReduce<unsigned, 64>::TempStorage reduce;
    unsigned words[64];
  } storage;
  const unsigned total = BlockReduce<unsigned, 64>(storage.reduce).Sum(out[threadIdx.x]);  // race
  clear(storage.words);
  __syncthreads();
  if (threadIdx.x == 0) out[64] = total + storage.words[out[0]];
}
