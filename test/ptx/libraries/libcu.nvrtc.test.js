import { expect, it } from 'vitest';
import { byGroups, describeLibrary, range, scattered, sum } from './support.js';

const SOURCE = `
  #include <cooperative_groups.h>
  #include <cuda/atomic>
  #include <cuda/barrier>
  #include <cuda/pipeline>
  #include <cuda/semaphore>
  #include <cuda/std/complex>

  namespace cg = cooperative_groups;
  constexpr auto BLOCK = cuda::thread_scope_block;
  constexpr auto DEVICE = cuda::thread_scope_device;
  template <class T> using Shared = cuda::atomic_ref<T, DEVICE>;

  __device__ cuda::atomic<unsigned, DEVICE> tickets;

  __global__ void takeTickets(int* holders) {
    holders[tickets++ % 300] = blockIdx.x * blockDim.x + threadIdx.x;
  }

  __global__ void gather(const int* in, int* largest, double* total, unsigned long long* product) {
    int value = in[blockIdx.x * blockDim.x + threadIdx.x];
    Shared<int>(*largest).fetch_max(value, cuda::memory_order_relaxed);
    Shared<double>(*total).fetch_add(value, cuda::memory_order_acq_rel);
    Shared<unsigned long long> shared(*product);
    auto seen = shared.load(cuda::memory_order_acquire);
    while (!shared.compare_exchange_weak(seen, seen * (value | 1))) {}
  }

  __device__ cuda::binary_semaphore<DEVICE> turn(1);

  __global__ void countInTurn(int* count) {
    turn.acquire();
    *count += threadIdx.x;
    turn.release();
  }

  __global__ void rotate(int rounds, int* x) {
    __shared__ cuda::barrier<BLOCK> barrier;
    __shared__ int cells[80];
    if (threadIdx.x == 0) init(&barrier, blockDim.x);
    __syncthreads();
    int value = x[threadIdx.x];
    for (int round = 0; round < rounds; round++) {
      cells[threadIdx.x] = value;
      auto token = barrier.arrive();
      barrier.wait(cuda::std::move(token));
      value = cells[(threadIdx.x + 7) % 80];
      barrier.arrive_and_wait();
    }
    x[threadIdx.x] = value;
  }

  __global__ void reverseTiles(const int* in, int* out) {
    __shared__ cuda::barrier<BLOCK> barrier;
    __shared__ alignas(16) int tile[64];
    if (threadIdx.x == 0) init(&barrier, blockDim.x);
    __syncthreads();
    cuda::memcpy_async(cg::this_thread_block(), tile, in + 64 * blockIdx.x,
                       cuda::aligned_size_t<16>(sizeof tile), barrier);
    barrier.arrive_and_wait();
    out[64 * blockIdx.x + threadIdx.x] = tile[63 - threadIdx.x];
  }

  // The next tile arrives while the block works on this one.
  __global__ void reverseInStages(int tiles, const int* in, int* out) {
    __shared__ cuda::pipeline_shared_state<BLOCK, 2> state;
    __shared__ int stages[2][64];
    auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int tile = 0, fetched = 0; tile < tiles; tile++) {
      for (; fetched < min(tile + 2, tiles); fetched++) {
        pipeline.producer_acquire();
        cuda::memcpy_async(block, stages[fetched % 2], in + 64 * fetched, 256, pipeline);
        pipeline.producer_commit();
      }
      pipeline.consumer_wait();
      out[64 * tile + threadIdx.x] = stages[tile % 2][63 - threadIdx.x];
      pipeline.consumer_release();
    }
  }

  __global__ void spiral(double* parts) {
    auto& z = reinterpret_cast<cuda::std::complex<double>*>(parts)[threadIdx.x];
    z = cuda::std::exp(z) * z / cuda::std::conj(z);
  }`;

describeLibrary('libcu++', SOURCE, (launch) => {
  it('gives each thread its own ticket from an atomic', async () => {
    const holders = new Int32Array(300).fill(-1);
    await launch('takeTickets', { grid: 3, block: 100 }, holders);
    expect([...holders.sort()]).toEqual(range(300));
  });

  it('updates memory through atomic_ref', async () => {
    const input = scattered(280);
    const results = [new Int32Array(1), new Float64Array(1), BigUint64Array.of(1n)];
    await launch('gather', { grid: 4, block: 70 }, input, ...results);
    const product = [...input].reduce((all, value) => all * BigInt(value | 1), 1n);
    expect(results.map(([result]) => result)).toEqual([
      Math.max(...input),
      sum(input),
      BigInt.asUintN(64, product),
    ]);
  });

  it('lets the threads of a warp through a semaphore one by one', async () => {
    const count = new Int32Array(1);
    await launch('countInTurn', { grid: 3, block: 48 }, count);
    expect(count[0]).toBe(3 * sum(range(48)));
  });

  it('holds threads at a barrier object, phase after phase', async () => {
    const values = Int32Array.from(range(80));
    await launch('rotate', { block: 80 }, 5, values);
    expect([...values]).toEqual(range(80, (index) => (index + 35) % 80));
  });

  it('waits for memcpy_async at a barrier', async () => {
    const [input, output] = [scattered(192), new Int32Array(192)];
    await launch('reverseTiles', { grid: 3, block: 64 }, input, output);
    expect([...output]).toEqual(byGroups(input, 64, (tile) => tile.reverse()));
  });

  it('copies through a pipeline of two stages', async () => {
    const [input, output] = [scattered(320), new Int32Array(320)];
    await launch('reverseInStages', { block: 64 }, 5, input, output);
    expect([...output]).toEqual(byGroups(input, 64, (tile) => tile.reverse()));
  });

  it('computes with complex numbers', async () => {
    const parts = Float64Array.from(scattered(80), (part) => (part + 0.5) / 300);
    const expected = byGroups(parts, 2, ([x, y]) =>
      [Math.cos, Math.sin].map((f) => Math.exp(x) * f(y + 2 * Math.atan2(y, x))),
    );
    await launch('spiral', { block: 40 }, parts);
    expect([...parts]).toEqual(expected.map((part) => expect.closeTo(part, 12)));
  });
});
