// A block normalises one row, then scales and shifts each column.
__device__ float warpSum(float v) {
  for (int offset = 16; offset > 0; offset /= 2) v += __shfl_xor_sync(~0u, v, offset);
  return v;
}

__device__ float blockSum(float v) {
  __shared__ float sums[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  v = warpSum(v);
  __syncthreads();
  if (lane == 0) sums[warp] = v;
  __syncthreads();
  return warpSum(lane < blockDim.x / 32 ? sums[lane] : 0.f);
}

__global__ void layerNorm(int columns, const float* __restrict__ in,
                          const float* __restrict__ weight, const float* __restrict__ bias,
                          float* __restrict__ out) {
  in += (size_t)blockIdx.x * columns;
  out += (size_t)blockIdx.x * columns;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += in[i];
  float mean = blockSum(sum) / columns;
  float squares = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    squares += (in[i] - mean) * (in[i] - mean);
  float scale = rsqrtf(blockSum(squares) / columns + 1e-5f);
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    out[i] = (in[i] - mean) * scale * weight[i] + bias[i];
}
