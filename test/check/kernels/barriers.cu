// A __syncthreads is missing or misplaced.
#include "common.cuh"

__global__ void sumBeforeLoading(const int* in, int* out) {
  __shared__ int partial[128];
  const int t = threadIdx.x;
  partial[t] = in[globalIndex()];  // <- race: partial
  if (FIXED) __syncthreads();
  for (int width = blockDim.x / 2; width > 0; width /= 2) {
    if (t < width) partial[t] += partial[t + width];  // <- race: partial
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

__global__ void sumWithoutSteps(const int* in, int* out) {
  __shared__ int partial[128];
  const int t = threadIdx.x;
  partial[t] = in[globalIndex()];
  __syncthreads();
  for (int width = blockDim.x / 2; width > 0; width /= 2) {
    if (t < width) partial[t] += partial[t + width];  // <- race: partial
    if (FIXED) __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

__global__ void matmulReadsEarly(int n, const int* in, int* out) {
  __shared__ int left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  int total = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = in[row * n + start + x];        // <- race: left
    right[y][x] = in[(start + y) * n + column];  // <- race: right
    if (FIXED) __syncthreads();
    for (int i = 0; i < 16; i++) total += left[y][i] * right[i][x];  // <- race: left; race: right
    __syncthreads();
  }
  out[row * n + column] = total;
}

__global__ void matmulRefillsEarly(int n, const int* in, int* out) {
  __shared__ int left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  int total = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = in[row * n + start + x];        // <- race: left
    right[y][x] = in[(start + y) * n + column];  // <- race: right
    __syncthreads();
    for (int i = 0; i < 16; i++) total += left[y][i] * right[i][x];  // <- race: left; race: right
    if (FIXED) __syncthreads();
  }
  out[row * n + column] = total;
}

__global__ void transpose(int n, const int* in, int* out) {
  __shared__ int tile[16][17];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
  tile[y][x] = in[(top + y) * n + left + x];  // <- race: tile
  if (FIXED) __syncthreads();
  out[(left + y) * n + top + x] = tile[x][y];  // <- race: tile
}

__global__ void scanInPlace(const int* in, int* out) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = in[t];
  for (int distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    const int earlier = t >= distance ? sums[t - distance] : 0;  // <- race: sums
    if (FIXED) __syncthreads();
    sums[t] += earlier;  // <- race: sums
  }
  out[t] = sums[t];
}

// The barrier comes before the halo is loaded.
__global__ void stencilHalo(const int* in, int* out) {
  __shared__ int cells[64 + 2];
  const int t = threadIdx.x, first = blockIdx.x * 64;
  cells[t] = in[first + t];
  if (!FIXED) __syncthreads();
  if (t < 2) cells[64 + t] = in[first + 64 + t];  // <- race: cells
  if (FIXED) __syncthreads();
  out[first + t] = cells[t] + cells[t + 1] + cells[t + 2];  // <- race: cells
}

__global__ void histogramCountsEarly(const int* in, int* out) {
  __shared__ int bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;  // <- race: bins
  if (FIXED) __syncthreads();
  atomicAdd(&bins[in[globalIndex()] % 64], 1);  // <- race: bins
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void histogramMergesEarly(const int* in, int* out) {
  __shared__ int bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[in[globalIndex()] % 64], 1);  // <- race: bins
  if (FIXED) __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);  // <- race: bins
}

__global__ void broadcast(const int* in, int* out) {
  __shared__ int first;
  if (threadIdx.x == 0) first = in[globalIndex()];  // <- race: first
  if (FIXED) __syncthreads();
  out[globalIndex()] = in[globalIndex()] - first;  // <- race: first
}

__device__ int sumOfBlock(int value) {
  __shared__ int ofWarp[4];
  for (int bit = 16; bit > 0; bit /= 2) value += __shfl_xor_sync(kAllLanes, value, bit);
  if (FIXED) __syncthreads();
  if (threadIdx.x % 32 == 0) ofWarp[threadIdx.x / 32] = value;  // <- race: ofWarp
  __syncthreads();
  return ofWarp[0] + ofWarp[1] + ofWarp[2] + ofWarp[3];  // <- race: ofWarp
}

// The function is right for one call. The second overwrites what the first is still reading.
__global__ void twoSums(const int* in, int* out) {
  const int value = in[threadIdx.x];
  const int sum = sumOfBlock(value);
  out[threadIdx.x] = sumOfBlock(value * value) - sum;
}

__global__ void reverseInGlobalMemory(int* values) {
  const int value = values[threadIdx.x];  // <- race: values
  if (FIXED) __syncthreads();
  values[blockDim.x - 1 - threadIdx.x] = value;  // <- race: values
}

// Every `extern __shared__` array starts at the same address.
__global__ void twoDynamicArrays(const int* in, int* out) {
  extern __shared__ int keys[];
  extern __shared__ int rest[];
  int* const values = FIXED ? keys + blockDim.x : rest;
  const int t = threadIdx.x;
  keys[t] = in[t];                          // <- race
  values[blockDim.x - 1 - t] = 10 * in[t];  // <- race
  __syncthreads();
  out[t] = keys[t] + values[t];
}
