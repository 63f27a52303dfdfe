// Kernels as people write them for sm_80. The first two make C = A B, for row-major matrices.
#include <cuda_awbarrier.h>
#include <mma.h>

using namespace nvcuda;

// Each of a block's two warps does one tile. It halves A and doubles the sum, element by element.
__global__ void withWmma(const half* a, const half* b, float* c, int n, int k) {
  const int row = 16 * (2 * blockIdx.y + threadIdx.x / 32), column = 16 * blockIdx.x;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  for (int i = 0; i < k; i += 16) {
    wmma::load_matrix_sync(left, a + row * k + i, k);
    wmma::load_matrix_sync(right, b + i * n + column, n);
    for (int j = 0; j < left.num_elements; j++) left.x[j] *= half(0.5f);
    wmma::mma_sync(sum, left, right, sum);
  }
  for (int j = 0; j < sum.num_elements; j++) sum.x[j] *= 2;
  wmma::store_matrix_sync(c + row * n + column, sum, n, wmma::mem_row_major);
}

__device__ unsigned inShared(const void* address) { return __cvta_generic_to_shared(address); }

__device__ void copy(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(inShared(to)), "l"(from));
}

// The same tiles, with two stages of copies in flight.
__global__ void withMma(const half* a, const half* b, float* c, int n, int k) {
  __shared__ alignas(16) half left[2][32][16], right[2][16][16];
  const int t = threadIdx.x, lane = t % 32, top = 32 * blockIdx.y, column = 16 * blockIdx.x;
  const auto fetch = [&](int step) {
    const int stage = step % 2, line = t / 2, across = t % 2 * 8;
    if (16 * step < k) {
      copy(&left[stage][line][across], a + (top + line) * k + 16 * step + across);
      if (t < 32) copy(&right[stage][line][across], b + (16 * step + line) * n + column + across);
    }
    asm volatile("cp.async.commit_group;");
  };

  float sums[2][4] = {};
  fetch(0);
  for (int step = 0; 16 * step < k; step++) {
    fetch(step + 1);
    asm volatile("cp.async.wait_group 1;");
    __syncthreads();
    unsigned x[4], y[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(inShared(&left[step % 2][t / 32 * 16 + lane % 16][lane / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(y[0]), "=r"(y[1]), "=r"(y[2]), "=r"(y[3])
                 : "r"(inShared(&right[step % 2][lane % 16][lane / 16 * 8])));
    for (int i = 0; i < 2; i++) {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
          : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[2 * i]), "r"(y[2 * i + 1]));
    }
    __syncthreads();
  }
  for (int i = 0; i < 8; i++) {
    const int row = top + t / 32 * 16 + lane / 4 + i % 4 / 2 * 8;
    c[row * n + column + i / 4 * 8 + lane % 4 * 2 + i % 2] = sums[i / 4][i % 4];
  }
}

// Before sm_90, this barrier's counts are far larger than the manual allows.
__global__ void rotate(int* x, int turns) {
  __shared__ experimental::awbarrier barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (int i = 0; i < turns; i++) {
    const int next = x[(threadIdx.x + 1) % blockDim.x];
    barrier.arrive_and_wait();
    x[threadIdx.x] = next;
    barrier.arrive_and_wait();
  }
}
