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
  #include <cooperative_groups.h>
  #include <cooperative_groups/reduce.h>
  #include <cooperative_groups/scan.h>

  namespace cg = cooperative_groups;

  template <int Size> __device__ void tiles(const int* in, int* totals, int* scans, int* thirds) {
    auto tile = cg::tiled_partition<Size>(cg::this_thread_block());
    int i = cg::this_grid().thread_rank();
    totals[i] = cg::reduce(tile, in[i], cg::plus<int>());
    scans[i] = cg::exclusive_scan(tile, in[i]);
    thirds[i] = tile.shfl(in[i], 3);
  }

  __global__ void inTiles(int size, const int* in, int* totals, int* scans, int* thirds) {
    if (size == 4) tiles<4>(in, totals, scans, thirds);
    if (size == 32) tiles<32>(in, totals, scans, thirds);
    if (size == 64) tiles<64>(in, totals, scans, thirds);
  }

  __global__ void coalesced(const int* in, int* ranks, float* scans) {
    int i = threadIdx.x;
    if (in[i] <= 0) return;
    auto group = cg::coalesced_threads();
    ranks[i] = group.thread_rank() + 100 * group.size();
    scans[i] = cg::inclusive_scan(group, float(in[i]));
  }

  __global__ void partitions(const int* in, int* byLabel, float* bySign) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int i = threadIdx.x;
    byLabel[i] = cg::reduce(cg::labeled_partition(warp, in[i] & 3), in[i], cg::greater<int>());
    bySign[i] = cg::reduce(cg::binary_partition(warp, in[i] < 0), float(in[i]), cg::plus<float>());
  }

  __global__ void gridRanks(int* places) {
    auto grid = cg::this_grid();
    places[grid.thread_rank()] = 1000 * grid.block_rank() + cg::this_thread_block().thread_rank();
  }`;

describeLibrary('cooperative groups', SOURCE, (launch) => {
  it.each([4, 32, 64])('reduce, scan and shuffle in tiles of %i threads', async (size) => {
    const input = scattered(256);
    const [totals, scans, thirds] = range(3, () => new Int32Array(256));
    await launch('inTiles', { grid: 2, block: 128 }, size, input, totals, scans, thirds);
    expect([...totals]).toEqual(byGroups(input, size, (tile) => tile.map(() => sum(tile))));
    expect([...scans]).toEqual(byGroups(input, size, exclusiveSums));
    expect([...thirds]).toEqual(byGroups(input, size, (tile) => tile.map(() => tile[3])));
  });

  it('gather the threads that take a branch', async () => {
    const [input, ranks, scans] = [scattered(50), new Int32Array(50), new Float32Array(50)];
    await launch('coalesced', { block: 50 }, input, ranks, scans);
    const positive = (values) => [...values].filter((_, index) => input[index] > 0);
    const members = byGroups(input, 32, (warp) => [warp.filter((value) => value > 0)]);
    expect(positive(ranks)).toEqual(
      members.flatMap(({ length }) => range(length, (rank) => rank + 100 * length)),
    );
    expect(positive(scans)).toEqual(members.flatMap((values) => scan(values)));
  });

  it('partition a warp by label', async () => {
    const [input, byLabel, bySign] = [scattered(64), new Int32Array(64), new Float32Array(64)];
    await launch('partitions', { block: 64 }, input, byLabel, bySign);
    const reduced = (label, reduce) =>
      byGroups(input, 32, (warp) =>
        warp.map((own) => reduce(warp.filter((other) => label(other) === label(own)))),
      );
    const largest = (values) => Math.max(...values);
    expect([...byLabel]).toEqual(reduced((value) => value & 3, largest));
    expect([...bySign]).toEqual(reduced((value) => value < 0, sum));
  });

  it('rank the threads of a grid of three dimensions', async () => {
    const places = new Int32Array(12 * 30);
    await launch('gridRanks', { grid: [2, 3, 2], block: [5, 3, 2] }, places);
    expect([...places]).toEqual(range(360, (rank) => 1000 * Math.floor(rank / 30) + (rank % 30)));
  });
});
