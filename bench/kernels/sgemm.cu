// C = alpha * A * B + beta * C, row-major. A block of 256 threads computes 128x128 of C, and each
// thread keeps 8x8 of that in registers. M and N are multiples of 128, and K of 8.
constexpr int BM = 128, BN = 128, BK = 8, TM = 8, TN = 8;

__global__ void __launch_bounds__(256)
    sgemm(int M, int N, int K, float alpha, const float* A, const float* B, float beta, float* C) {
  __shared__ __align__(16) float As[BK * BM];  // transposed
  __shared__ __align__(16) float Bs[BK * BN];
  const int threadRow = threadIdx.x / (BN / TN), threadCol = threadIdx.x % (BN / TN);
  const int rowA = threadIdx.x / (BK / 4), colA = threadIdx.x % (BK / 4) * 4;
  const int rowB = threadIdx.x / (BN / 4), colB = threadIdx.x % (BN / 4) * 4;
  A += blockIdx.y * BM * K;
  B += blockIdx.x * BN;
  C += blockIdx.y * BM * N + blockIdx.x * BN;

  float acc[TM][TN] = {}, regA[TM], regB[TN];
  for (int tile = 0; tile < K; tile += BK) {
    float4 a = *reinterpret_cast<const float4*>(&A[rowA * K + tile + colA]);
    As[(colA + 0) * BM + rowA] = a.x;
    As[(colA + 1) * BM + rowA] = a.y;
    As[(colA + 2) * BM + rowA] = a.z;
    As[(colA + 3) * BM + rowA] = a.w;
    *reinterpret_cast<float4*>(&Bs[rowB * BN + colB]) =
        *reinterpret_cast<const float4*>(&B[(tile + rowB) * N + colB]);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < BK; k++) {
      for (int i = 0; i < TM; i++) regA[i] = As[k * BM + threadRow * TM + i];
      for (int j = 0; j < TN; j++) regB[j] = Bs[k * BN + threadCol * TN + j];
      for (int i = 0; i < TM; i++) {
        for (int j = 0; j < TN; j++) acc[i][j] += regA[i] * regB[j];
      }
    }
    __syncthreads();
  }

  for (int i = 0; i < TM; i++) {
    for (int j = 0; j < TN; j += 4) {
      float4* at = reinterpret_cast<float4*>(&C[(threadRow * TM + i) * N + threadCol * TN + j]);
      float4 c = *at;
      c.x = alpha * acc[i][j + 0] + beta * c.x;
      c.y = alpha * acc[i][j + 1] + beta * c.y;
      c.z = alpha * acc[i][j + 2] + beta * c.z;
      c.w = alpha * acc[i][j + 3] + beta * c.w;
      *at = c;
    }
  }
}
