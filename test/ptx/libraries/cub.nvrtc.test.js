import { expect, it } from 'vitest';
import {
  byGroups,
  describeLibrary,
  exclusiveSums,
  range,
  scan,
  scattered,
  sum,
} from './support.js';

const SOURCE = `
  #include <cub/block/block_exchange.cuh>
  #include <cub/block/block_histogram.cuh>
  #include <cub/block/block_load.cuh>
  #include <cub/block/block_radix_sort.cuh>
  #include <cub/block/block_reduce.cuh>
  #include <cub/block/block_scan.cuh>
  #include <cub/block/block_store.cuh>
  #include <cub/warp/warp_reduce.cuh>
  #include <cub/warp/warp_scan.cuh>

  struct Larger {
    template <class T> __device__ T operator()(T a, T b) const { return a > b ? a : b; }
  };

  __global__ void blockSum(int n, const int* in, int* out) {
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ Reduce::TempStorage storage;
    int first = blockIdx.x * 128, i = first + threadIdx.x;
    int total = Reduce(storage).Sum(i < n ? in[i] : -1, min(n - first, 128));
    if (threadIdx.x == 0) out[blockIdx.x] = total;
  }

  __global__ void blockLargest(const double* in, double* out) {
    using Reduce = cub::BlockReduce<double, 10, cub::BLOCK_REDUCE_RAKING, 7>;
    __shared__ Reduce::TempStorage storage;
    int thread = threadIdx.y * 10 + threadIdx.x;
    double largest = Reduce(storage).Reduce(in[blockIdx.x * 70 + thread], Larger());
    if (thread == 0) out[blockIdx.x] = largest;
  }

  // One block walks over the tiles, and carries the total from each to the next.
  __global__ void runningSums(int tiles, const int* in, int* out) {
    using Load = cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_VECTORIZE>;
    using Scan = cub::BlockScan<int, 64>;
    using Store = cub::BlockStore<int, 64, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    __shared__ union {
      Load::TempStorage load;
      Scan::TempStorage scan;
      Store::TempStorage store;
    } storage;
    int carried = 0;
    auto carry = [&](int total) { return (carried += total) - total; };
    for (int tile = 0; tile < tiles; tile++) {
      int items[4];
      Load(storage.load).Load(in + 256 * tile, items);
      __syncthreads();
      Scan(storage.scan).ExclusiveSum(items, items, carry);
      __syncthreads();
      Store(storage.store).Store(out + 256 * tile, items);
      __syncthreads();
    }
  }

  __global__ void sortPairs(float* keys, int* values) {
    using Sort = cub::BlockRadixSort<float, 64, 3, int>;
    __shared__ Sort::TempStorage storage;
    float ownKeys[3];
    int ownValues[3], first = blockIdx.x * 192;
    cub::LoadDirectBlocked(threadIdx.x, keys + first, ownKeys);
    cub::LoadDirectBlocked(threadIdx.x, values + first, ownValues);
    Sort(storage).SortBlockedToStriped(ownKeys, ownValues);
    cub::StoreDirectStriped<64>(threadIdx.x, keys + first, ownKeys);
    cub::StoreDirectStriped<64>(threadIdx.x, values + first, ownValues);
  }

  __global__ void rankByMatching(const unsigned* keys, int* ranks) {
    using Rank = cub::BlockRadixRankMatch<64, 3, false>;
    __shared__ Rank::TempStorage storage;
    unsigned key[] = {keys[threadIdx.x]};
    int rank[1];
    Rank(storage).RankKeys(key, rank, cub::BFEDigitExtractor<unsigned>(0, 3));
    ranks[threadIdx.x] = rank[0];
  }

  __global__ void reverse(int n, short* x) {
    using Load = cub::BlockLoad<short, 32, 5, cub::BLOCK_LOAD_TRANSPOSE>;
    using Exchange = cub::BlockExchange<short, 32, 5>;
    __shared__ Load::TempStorage loading;
    __shared__ Exchange::TempStorage exchanging;
    short items[5];
    int ranks[5];
    Load(loading).Load(x, items, n, short(-7));
    for (int i = 0; i < 5; i++) ranks[i] = 159 - (5 * threadIdx.x + i);
    Exchange(exchanging).ScatterToStriped(items, ranks);
    cub::StoreDirectStriped<32>(threadIdx.x, x, items);
  }

  __global__ void histogram(const unsigned char* in, unsigned* counts) {
    using Histogram = cub::BlockHistogram<unsigned char, 96, 2, 16, cub::BLOCK_HISTO_ATOMIC>;
    __shared__ Histogram::TempStorage storage;
    __shared__ unsigned bins[16];
    unsigned char items[2];
    cub::LoadDirectBlocked(threadIdx.x, in + blockIdx.x * 192, items);
    Histogram(storage).Histogram(items, bins);
    __syncthreads();
    if (threadIdx.x < 16) atomicAdd(counts + threadIdx.x, bins[threadIdx.x]);
  }

  __global__ void warpSums(const int* in, long long* sums, int* segments) {
    using Narrow = cub::WarpReduce<long long, 8>;
    using Whole = cub::WarpReduce<int>;
    __shared__ Narrow::TempStorage narrow[8];
    __shared__ Whole::TempStorage whole[2];
    int i = threadIdx.x;
    long long total = Narrow(narrow[i / 8]).Sum(in[i] * 3000000000LL);
    if (i % 8 == 0) sums[i / 8] = total;
    bool isHead = i % 32 % 5 == 0;
    int segment = Whole(whole[i / 32]).HeadSegmentedSum(in[i], isHead);
    if (isHead) segments[i / 32 * 7 + i % 32 / 5] = segment;
  }

  __global__ void warpScans(const int* in, float* sums, int* largest) {
    __shared__ cub::WarpScan<float>::TempStorage whole[2];
    __shared__ cub::WarpScan<int, 16>::TempStorage halves[4];
    int i = threadIdx.x;
    cub::WarpScan<float>(whole[i / 32]).InclusiveSum(in[i], sums[i]);
    cub::WarpScan<int, 16>(halves[i / 16]).InclusiveScan(in[i], largest[i], Larger());
  }`;

describeLibrary('CUB', SOURCE, (launch) => {
  it('sums blocks, of which the last is not full', async () => {
    const [input, sums] = [scattered(333), new Int32Array(3)];
    await launch('blockSum', { grid: 3, block: 128 }, input.length, input, sums);
    expect([...sums]).toEqual(byGroups(input, 128, sum));
  });

  it('reduces a block of 10 by 7 threads', async () => {
    const [input, largest] = [Float64Array.from(scattered(210)), new Float64Array(3)];
    await launch('blockLargest', { grid: 3, block: [10, 7] }, input, largest);
    expect([...largest]).toEqual(byGroups(input, 70, (group) => Math.max(...group)));
  });

  it('loads, scans and stores tiles', async () => {
    const [input, sums] = [scattered(768), new Int32Array(768)];
    await launch('runningSums', { block: 64 }, 3, input, sums);
    expect([...sums]).toEqual(exclusiveSums(input));
  });

  it('sorts pairs by radix, and keeps the order of equal keys', async () => {
    const input = Float32Array.from(scattered(384, 60), (key) => key / 7);
    const [keys, values] = [input.slice(), Int32Array.from(input.keys())];
    await launch('sortPairs', { grid: 2, block: 64 }, keys, values);
    const order = byGroups(range(384), 192, (group) => group.sort((a, b) => input[a] - input[b]));
    expect([...values]).toEqual(order);
    expect([...keys]).toEqual(order.map((index) => input[index]));
  });

  it('ranks keys by the ballots of a warp', async () => {
    const [keys, ranks] = [Uint32Array.from(scattered(64, 7), Math.abs), new Int32Array(64)];
    await launch('rankByMatching', { block: 64 }, keys, ranks);
    const order = range(64).sort((a, b) => keys[a] - keys[b]);
    expect([...ranks]).toEqual(range(64, (index) => order.indexOf(index)));
  });

  it('exchanges items between threads', async () => {
    const items = Int16Array.from(scattered(160));
    const expected = items.slice().fill(-7, 141).reverse();
    await launch('reverse', { block: 32 }, 141, items);
    expect(items).toEqual(expected);
  });

  it('counts a histogram', async () => {
    const [input, counts] = [Uint8Array.from(scattered(576, 15), Math.abs), new Uint32Array(16)];
    await launch('histogram', { grid: 3, block: 96 }, input, counts);
    expect([...counts]).toEqual(range(16, (bin) => input.filter((item) => item === bin).length));
  });

  it('sums parts of warps', async () => {
    const [input, sums, segments] = [scattered(64), new BigInt64Array(8), new Int32Array(14)];
    await launch('warpSums', { block: 64 }, input, sums, segments);
    expect([...sums]).toEqual(byGroups(input, 8, (group) => BigInt(sum(group) * 3e9)));
    expect([...segments]).toEqual(byGroups(input, 32, (warp) => byGroups(warp, 5, sum)));
  });

  it('scans warps and their halves', async () => {
    const [input, sums, largest] = [scattered(64), new Float32Array(64), new Int32Array(64)];
    await launch('warpScans', { block: 64 }, input, sums, largest);
    expect([...sums]).toEqual(byGroups(input, 32, scan));
    expect([...largest]).toEqual(byGroups(input, 16, (half) => scan(half, Math.max)));
  });
});
