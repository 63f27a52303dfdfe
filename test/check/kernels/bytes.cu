// Threads may share a word but not a byte, and may write one byte if they agree on its value.
#include "common.cuh"

__global__ void bitmap(const int* in, unsigned* out) {
  const int i = globalIndex();
  if (in[i] % 2 == 0) return;
  if (FIXED) atomicOr(&out[i / 32], 1u << i % 32);
  if (!FIXED) out[i / 32] |= 1u << i % 32;  // <- race: out
}

// The fix gives each byte to one thread. Four threads still share each word.
__global__ void packNibbles(const int* in, unsigned char* out) {
  const int i = globalIndex();
  if (FIXED && i % 2 == 0) out[i / 2] = in[i] % 16 | in[i + 1] % 16 << 4;
  if (!FIXED) out[i / 2] |= in[i] % 16 << i % 2 * 4;  // <- race: out
}

// Each pixel has three bytes, so a fourth belongs to the next.
__global__ void paintPixels(const int* in, unsigned char* out) {
  const int i = globalIndex();
  for (int c = 0; c < (FIXED ? 3 : 4); c++) out[3 * i + c] = in[i] + 100 * c;  // <- race: out
}

// Two threads change the halves of a word, each by writing all of it.
__global__ void halvesOfWord(const int* in, unsigned short* out) {
  __shared__ unsigned pairs[32];
  const int t = threadIdx.x;
  if (t < 32) pairs[t] = 0;
  __syncthreads();
  if (FIXED) reinterpret_cast<unsigned short*>(pairs)[t] = in[t];
  if (!FIXED) pairs[t / 2] |= in[t] << t % 2 * 16;  // <- race: pairs
  __syncthreads();
  memcpy(&out[t], reinterpret_cast<char*>(pairs) + 2 * t, 2);
}

struct Marks {
#if FIXED
  unsigned char row, column;
#else
  unsigned char row : 4, column : 4;
#endif
};

// Neighbouring bit-fields are one place in memory.
__global__ void bitFields(const int* in, Marks* out) {
  const int t = threadIdx.x;
  if (t < 32) out[t].row = in[t] % 16;           // <- race: out
  if (t >= 32) out[t - 32].column = in[t] % 16;  // <- race: out
}

// Any number of threads may raise a flag. They may not each leave their own index.
__global__ void findAny(const int* in, int* out) {
  const int i = globalIndex();
  if (in[i] % 50 == 0) *out = FIXED ? 1 : i;  // <- race: out
}

__global__ void everyThreadSetsScale(const int* in, int* out) {
  __shared__ int scale;
  scale = in[FIXED ? blockIdx.x : globalIndex()];  // <- race: scale
  __syncthreads();
  out[globalIndex()] = scale * in[globalIndex()];
}
