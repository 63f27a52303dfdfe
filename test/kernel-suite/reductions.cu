#include "common.cuh"

__device__ void addHalves(float* partial) {
  for (unsigned width = blockDim.x / 2; width > 0; width /= 2) {
    const float total =
        threadIdx.x < width ? partial[threadIdx.x] + partial[threadIdx.x + width] : 0;
    __syncthreads();
    if (threadIdx.x < width) partial[threadIdx.x] = total;
    __syncthreads();
  }
}

__global__ void treeSum(int n, const float* x, float* sums) {
  extern __shared__ float partial[];
  partial[threadIdx.x] = globalIndex() < n ? x[globalIndex()] : 0;
  __syncthreads();
  addHalves(partial);
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

// Threads leave as soon as they have no more to add, and the others go on meeting.
__global__ void shrinkingSum(const int* x, int* sums) {
  __shared__ int partial[256];
  partial[threadIdx.x] = x[globalIndex()];
  for (unsigned width = blockDim.x / 2; width > 0; width /= 2) {
    __syncthreads();
    if (threadIdx.x >= width) return;
    partial[threadIdx.x] += partial[threadIdx.x + width];
  }
  sums[blockIdx.x] = partial[0];
}

template <class T, class Combine>
__global__ void strideReduce(int n, const T* x, T* results) {
  T value = 0;
  for (int i = globalIndex(); i < n; i += blockDim.x * gridDim.x) value = Combine()(value, x[i]);
  value = reduceBlock(value, T(0), Combine());
  if (threadIdx.x == 0) results[blockIdx.x] = value;
}

__global__ void dot(int quads, const float4* __restrict__ x, const float4* __restrict__ y,
                    float* total) {
  float value = 0;
  const int stride = blockDim.x * gridDim.x;
  int i = globalIndex();
  while (i < quads) {
    const float4 a = x[i], b = y[i];
    value += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    i += stride;
  }
  value = reduceWarp(value, Sum());
  if (threadIdx.x % kTeam == 0) atomicAdd(total, value);
}

// The first place of the largest value, as the low half of a key that only grows.
__global__ void argMax(int n, const unsigned* x, unsigned long long* best) {
  const int i = globalIndex();
  const unsigned long long own = i < n ? (unsigned long long)x[i] << 32 | ~(unsigned)i : 0;
  const unsigned long long key = reduceBlock(own, 0ULL, Largest());
  if (threadIdx.x == 0) atomicMax(best, key);
}

__device__ unsigned blocksDone = 0;

// The block that finishes last adds up what the others wrote.
__global__ void onePassSum(int n, const int* x, volatile int* sums, int* total) {
  __shared__ bool isLast;
  const int value = reduceBlock(globalIndex() < n ? x[globalIndex()] : 0, 0, Sum());
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = value;
    __threadfence();
    isLast = atomicAdd(&blocksDone, 1u) == gridDim.x - 1;
  }
  __syncthreads();
  if (!isLast) return;
  const int all = reduceBlock(threadIdx.x < gridDim.x ? int(sums[threadIdx.x]) : 0, 0, Sum());
  if (threadIdx.x == 0) *total = all, blocksDone = 0;
}

__global__ void histogram(int n, const unsigned char* bytes, unsigned* counts) {
  __shared__ unsigned own[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (int i = globalIndex(); i < n; i += blockDim.x * gridDim.x) atomicAdd(&own[bytes[i]], 1u);
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}

__global__ void weightedHistogram(int n, const int* bins, const double* weights, double* totals) {
  if (globalIndex() < n) atomicAdd(&totals[bins[globalIndex()]], weights[globalIndex()]);
}

__global__ void countInCircle(int samplesEach, unsigned long long* hits) {
  int inside = 0;
  for (int sample = 0; sample < samplesEach; sample++) {
    const unsigned bits = scramble(globalIndex() * samplesEach + sample);
    const unsigned long long x = bits >> 16, y = bits & 0xffff;
    inside += x * x + y * y < 1ULL << 32;
  }
  inside = reduceBlock(inside, 0, Sum());
  if (threadIdx.x == 0) atomicAdd(hits, (unsigned long long)inside);
}
