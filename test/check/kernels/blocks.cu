// Blocks get in each other's way in global memory.
#include "common.cuh"

__global__ void lostUpdate(const int* in, int* out) {
  if (threadIdx.x > 0) return;
  if (FIXED) atomicAdd(out, in[blockIdx.x]);
  if (!FIXED) *out += in[blockIdx.x];  // <- race: out
}

__global__ void scatterAdd(const int* in, int* out) {
  const int bin = in[globalIndex()] % 64;
  if (FIXED) atomicAdd(&out[bin], 1);
  if (!FIXED) out[bin]++;  // <- race: out
}

__device__ void raiseTo(float* largest, float value) {
  int* const bits = reinterpret_cast<int*>(largest);
  int seen = *bits, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(bits, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (seen != assumed);
}

__global__ void testThenSet(const int* in, float* out) {
  const float value = in[globalIndex()];
  if (FIXED) raiseTo(out, value);
  if (!FIXED && value > *out) *out = value;  // <- race: out
}

// The barrier protects the cells within a block, but not those at its edge.
__global__ void smoothInPlace(int* cells, int* out) {
  const int i = globalIndex();
  const int sum = cells[i] + cells[i + 1] + cells[i + 2];  // <- race: cells
  __syncthreads();
  (FIXED ? out : cells)[i] = sum;  // <- race: cells
}

// The fix is to launch it once for each phase.
__global__ void blockBarrierForGrid(int phase, const int* in, int* squares, int* out) {
  const int i = globalIndex(), last = gridDim.x * blockDim.x - 1;
  if (!FIXED || phase == 0) squares[i] = in[i] * in[i];  // <- race: squares
  __syncthreads();
  if (!FIXED || phase == 1) out[i] = squares[last - i];  // <- race: squares
}

// Other blocks may have added to the total before it is cleared. The host must do that.
__global__ void clearThenAdd(const int* in, int* out) {
  if (!FIXED && globalIndex() == 0) *out = 0;  // <- race: out
  __syncthreads();
  atomicAdd(out, in[globalIndex()]);  // <- race: out
}

__global__ void indexWithoutBlock(const int* in, int* out) {
  out[FIXED ? globalIndex() : threadIdx.x] = 2 * in[globalIndex()];  // <- race: out
}

__global__ void strideOfOneBlock(int n, const int* in, int* out) {
  const int stride = FIXED ? gridDim.x * blockDim.x : blockDim.x;
  for (int i = globalIndex(); i < n; i += stride) out[i] += in[i];  // <- race: out
}

__global__ void heightForWidth(int width, int height, const int* in, int* out) {
  const int x = globalIndex(), y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * (FIXED ? width : height) + x] = in[y * width + x];  // <- race: out
}

__device__ int itemsSeen;

__global__ void countInVariable(const int* in, int* out) {
  const int ticket = FIXED ? atomicAdd(&itemsSeen, 1) : itemsSeen++;  // <- race: itemsSeen
  atomicAdd(out, ticket);
}
