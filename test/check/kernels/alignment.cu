// A cast gives a pointer that is not a multiple of its type's size.
#include "common.cuh"

// Rows of 6 numbers do not all start at a multiple of 16 bytes.
__global__ void vectorsOfOddRows(int width, const int* in, int* out) {
  const int* const row = in + threadIdx.x * width;
  if (FIXED) {
    out[threadIdx.x] = row[0] + row[1] + row[2] + row[3];
  } else {
    const int4 quad = *reinterpret_cast<const int4*>(row);  // <- misaligned access: in
    out[threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
  }
}

// Each record is a tag of one byte, and then a number.
__global__ void packedRecords(const int* in, unsigned char* out) {
  unsigned char* const record = out + 5 * threadIdx.x;
  record[0] = 1;
  if (FIXED) memcpy(record + 1, &in[threadIdx.x], 4);
  if (!FIXED) *reinterpret_cast<int*>(record + 1) = in[threadIdx.x];  // <- misaligned access: out
}

// The doubles follow an odd number of ints.
__global__ void doublesAfterInts(int n, const int* in, int* out) {
  extern __shared__ int counts[];
  double* const halves = reinterpret_cast<double*>(counts + (FIXED ? n + n % 2 : n));
  const int t = threadIdx.x;
  counts[t] = in[t];
  halves[t] = in[t] / 2.0;  // <- misaligned access (1)
  __syncthreads();
  out[t] = counts[t] + 2 * halves[n - 1 - t];  // <- misaligned access (2)
}

// The host passes a subarray that starts in the middle of a vector.
__global__ void vectorsOfSubarray(int* part) {
  reinterpret_cast<int2*>(part)[threadIdx.x] = make_int2(7, 7);  // <- misaligned access: part
}
