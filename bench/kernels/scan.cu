// The inclusive prefix sums of each block's inputs: the first pass of a scan of any length.
__device__ float warpScan(float v) {
  for (int offset = 1; offset < 32; offset *= 2) {
    float below = __shfl_up_sync(~0u, v, offset);
    if (threadIdx.x % 32 >= offset) v += below;
  }
  return v;
}

__global__ void scan(int n, const float* in, float* out) {
  __shared__ float totals[32];
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float v = warpScan(i < n ? in[i] : 0.f);
  if (lane == 31) totals[warp] = v;
  __syncthreads();
  if (warp == 0) totals[lane] = warpScan(lane < blockDim.x / 32 ? totals[lane] : 0.f);
  __syncthreads();
  if (warp > 0) v += totals[warp - 1];
  if (i < n) out[i] = v;
}
