// An index strays from its array.
#include "common.cuh"

__global__ void sharedByOne(int n, const int* in, int* out) {
  __shared__ int bins[32];
  for (int i = threadIdx.x; FIXED ? i < n : i <= n; i += 32) bins[i] = 0;  // <- overrun: bins
  __syncthreads();
  atomicAdd(&bins[in[threadIdx.x] % n], 1);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

// The array after it is where the row would land on a GPU.
__global__ void sharedByRow(const int* in, int* out) {
  __shared__ int tile[FIXED ? 9 : 8][8];
  __shared__ int weights[8];
  const int x = threadIdx.x, y = threadIdx.y;
  if (y == 0) tile[0][x] = 0, weights[x] = in[x];
  tile[y + 1][x] = in[8 * y + x];  // <- overrun: tile
  __syncthreads();
  out[8 * y + x] = weights[x] * tile[y][x];
}

__global__ void sharedBeforeStart(const int* in, int* out) {
  __shared__ int values[64];
  const int t = threadIdx.x;
  values[t] = in[t];
  __syncthreads();
  out[t] = values[t] - (FIXED && t == 0 ? 0 : values[t - 1]);  // <- overrun: values
}

__device__ int pairAt(const int* values, int i) {
  return values[i] + values[i + 1];  // <- overrun: row
}

// The function that strays knows only a pointer.
__global__ void sharedThroughPointer(const int* in, int* out) {
  __shared__ int row[64];
  row[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (!FIXED || threadIdx.x < 63) out[threadIdx.x] = pairAt(row, threadIdx.x);
}

// The launch leaves no room for the zero in front.
__global__ void dynamicByOne(const int* in, int* out) {
  extern __shared__ int shifted[];
  if (threadIdx.x == 0) shifted[0] = 0;
  shifted[threadIdx.x + 1] = in[threadIdx.x];  // <- overrun
  __syncthreads();
  out[threadIdx.x] = shifted[threadIdx.x];
}

// The rows are padded, but the launch's sharedBytes are not. The write also faults, so no read
// follows.
__global__ void dynamicByRow(const int* in, int* out) {
  extern __shared__ int padded[];
  const int x = threadIdx.x, y = threadIdx.y;
  padded[y * 9 + x] = in[y * 8 + x];  // <- overrun
  __syncthreads();
  out[y * 8 + x] = padded[x * 9 + y];
}

__global__ void localByOne(int n, const int* in, int* out) {
  int counts[10] = {};
  for (int i = 0; i < n; i++) counts[in[i] % (FIXED ? 10 : 11)]++;  // <- overrun: counts
  out[threadIdx.x] = counts[threadIdx.x];
}

__global__ void localByRow(const int* in, int* out) {
  int table[4][4];
  for (int i = 0; i < 16; i++) table[i / 4][i % 4] = in[i];
  const int t = threadIdx.x, row = FIXED ? in[t / 4] - 1 : in[t / 4];
  out[t] = table[row][t % 4];  // <- overrun: table
}

__global__ void noTestOfIndex(int n, const int* in, int* out) {
  const int i = globalIndex();
  if (FIXED && i >= n) return;
  out[i] = 2 * in[i];  // <- overrun: out
}

__global__ void argumentByOne(int n, const int* in, int* out) {
  const int i = globalIndex();
  if (i < (FIXED ? n - 1 : n)) out[i] = in[i + 1] - in[i];  // <- overrun: in
}

__global__ void argumentByRow(int n, const int* in, int* out) {
  const int x = threadIdx.x, y = threadIdx.y, below = FIXED ? min(y + 1, n - 1) : y + 1;
  out[y * n + x] = in[below * n + x];  // <- overrun: in
}

__global__ void argumentBeforeStart(const int* in, int* out) {
  const int i = globalIndex();
  out[i] = in[i] - (FIXED && i == 0 ? 0 : in[i - 1]);  // <- overrun: in
}

// The last vector is only partly within the array.
__global__ void vectorPastEnd(int n, const int* in, int* out) {
  const int i = globalIndex();
  if (FIXED ? 4 * i + 4 > n : 4 * i >= n) return;
  const int4 quad = reinterpret_cast<const int4*>(in)[i];  // <- overrun: in
  out[i] = quad.x + quad.y + quad.z + quad.w;
}

// `part` is a subarray, so its neighbours are valid memory.
__global__ void subarrayByOne(int n, int* part) {
  const int i = globalIndex();
  if (FIXED ? i < n : i <= n) part[i] = 7;  // <- overrun: part
}

__global__ void subarrayBeforeStart(int n, int* part) {
  const int i = globalIndex();
  if (i < n) part[FIXED ? n - 1 - i : n - 2 - i] = 7;  // <- overrun: part
}

// The host has freed the array that the table points to.
__global__ void readFreed(const unsigned long long* table, int* out) {
  const int* const row = reinterpret_cast<const int*>(table[0]);
  out[threadIdx.x] = row[threadIdx.x];  // <- use after free: row
}

__global__ void writeFreed(const unsigned long long* table, int* out) {
  int* const log = reinterpret_cast<int*>(table[0]);
  log[threadIdx.x] = threadIdx.x;  // <- use after free: row
  out[threadIdx.x] = threadIdx.x;
}
