// Each kernel runs as one block of 64 threads. A comment "finds KIND in NAME" marks each line of a
// finding. The kernels without one must be silent, and give what they give unchecked.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <utility>
namespace cg = cooperative_groups;
#define T threadIdx.x

// Static shared variables

__global__ void secondDeclarator(int* out) {
  __shared__ int first[64], second[63], third[64];
  first[T] = third[T] = T;
  second[T] = T;  // finds overrun in second
  out[T] = first[T] + third[T];
}

namespace outer {
__shared__ char größe[64];
}
__global__ void atNamespaceScope(int* out) {
  outer::größe[int(T) - 1] = 1;  // finds overrun in outer::größe
}

template <class Item, int count>
__device__ Item* storage() {
  __shared__ Item items[count];
  return items;
}
__global__ void inTemplate(int* out) {
  storage<int, 64>()[T] = 1;
  storage<short, 63>()[T] = 1;  // finds overrun in items
}

__global__ void scalar(int* out) {
  __shared__ int last;
  if (T % 2 == 0) last = T;  // finds race in last
}

static __device__ int partlyWritten() {
  __shared__ int table[64];
  if (T < 63) table[T] = T;
  return table[T];  // finds uninitialized read in table
}
__global__ void inStaticFunction(int* out) { out[T] = partlyWritten(); }

struct Cell {
  __device__ Cell() {}
  int value;
};
__global__ void withConstructor(int* out) {
  __shared__ Cell cells[64];
  extern __shared__ int dynamic[];
  cells[T].value = dynamic[T] = T;
  __syncthreads();
  out[T] = cells[63 - T].value + dynamic[T ^ 1];
}

// Local arrays

__device__ __noinline__ void fill(int* items, int count) {
  for (int i = 0; i < count; i++) items[i] = i;  // finds overrun in small
}
__global__ void throughPointer(int* out) {
  int sum = 0, small[4], large[200];
  fill(large, 200);
  fill(small, 100);
  out[T] = sum + small[T % 4] + large[T];
}

__global__ void beforeStart(int* out) {
  const int weights[] = {1, 2, 3};
  __syncthreads();
  out[T] = weights[int(T % 3) - 1];  // finds overrun in weights
}

template <class Item>
__device__ Item corner(int row) {
  __align__(16) Item grid[2][3]{{1, 2, 3}, {4, 5, 6}};
  return grid[row][0];  // finds overrun in grid
}
__global__ void localInTemplate(int* out) { out[T] = corner<short>(T % 3); }

struct Holder {
  int items[2] = {1, 2};
  __device__ int sum() const {
    int copy[2] = {items[0], items[1]};
    return copy[0] + copy[1];
  }
};
__device__ constexpr int third() {
  int items[3] = {1, 2, 3};
  return items[2];
}
__device__ int jumps(int x) {
  if (x > 9) goto end;
  int skipped[2];
  skipped[x % 2] = x;
  x += skipped[x % 2];
end:
  return x;
}
__device__ int factorial(int n) {
  int kept[2] = {n};
  return n == 0 ? 1 + kept[1] : factorial(n - 1) * kept[0];
}
__global__ void localForms(int* out) {
  struct {
    int member[2];
  } local{{3, 4}};
  char text[4] = "abc", unsized[] = "de";
  int flat[2][2] = {1, 2, 3, 4}, two = 2, *rows[2] = {flat[0], flat[1]};
  int products[2][2] = {{two * flat[0][1], 1}, {two * flat[1][1]}};
  float2 pairs[third()] = {{1, 2}};
  Holder holders[2];
  int sum = sizeof flat + sizeof unsized + flat[0][T % 4] + rows[1][T % 2] + products[T % 2][0];
  switch (T % 2) {
    case 0:
      int inCase[2];
      inCase[T / 2 % 2] = 5;
      sum += inCase[T / 2 % 2];
      break;
    default:
      sum++;
  }
  const auto copied = [=] { return flat[1][1]; };
  flat[1][1] = 100;
  for (char each : text) sum += each;
  sum += copied() + local.member[T % 2] + pairs[T % 3].y + holders[T % 2].sum();
  out[T] = sum + jumps(T) + factorial(T % 5);
}

// Accesses in the prelude and the standard library

__global__ void inPrelude(int* out) {
  __shared__ float a[63], b[63], c[63], d[63];
  __shared__ int e[63], f[63];
  __shared__ __half g[63];
  float x = T;
  for (int i = 0; T == 0 && i < 63; i++) a[i] = b[i] = e[i] = 0, g[i] = 1.F;
  __syncthreads();
  atomicAdd_block(&a[T], x);  // finds overrun in a
  x += __ldg(&b[T]);          // finds overrun in b
  memcpy(&c[T], &x, 4);       // finds overrun in c
  memset(&d[T], 0, 4);        // finds overrun in d
  std::swap(e[T], out[T]);    // finds overrun in e
  x += frexpf(x, &f[T]);      // finds overrun in f
  out[T] = x + float(g[T]);   // finds overrun in g
}

__global__ void inLockstep(int* out) {
  __shared__ volatile int flags[64];
  __shared__ int counts[63];
  __shared__ __half halves[63];
  flags[T] = 0;
  if (T < 63) counts[T] = 0, halves[T] = __float2half(T);
  atomicMax(&counts[T], 1);          // finds overrun in counts
  out[T] = __half2float(halves[T]);  // finds overrun in halves
}

struct Large {
  int each[600];
};
__device__ __noinline__ short3 makeShorts(short x) { return {x, x, x}; }
__global__ void structs(int* out, Large given) {
  __shared__ uchar3 bytes[64];
  __shared__ short3 shorts[64];
  __shared__ Large large, copy;
  bytes[T] = make_uchar3(1, 2, T);
  shorts[T] = makeShorts(T);
  large = given;
  __syncthreads();
  copy = large;
  __syncthreads();
  out[T] = bytes[63 - T].z + shorts[63 - T].y + copy.each[T];
}

__global__ void structsInLockstep(int* out) {
  __shared__ float3 from, to;
  __shared__ volatile int sums[64];
  if (T == 0) from = make_float3(1, 2, 3);
  sums[T] = T;
  __syncthreads();
  to = from;
  if (T < 32) {
    for (int step = 32; step > 0; step /= 2) sums[T] += sums[T + step];
  }
  __syncthreads();
  out[T] = to.z + sums[0];
}

__global__ void heap(int* out) {
  int* items = new int[4];
  int* more = static_cast<int*>(malloc(1 << 20));
  out[T] = items[0] = T;
  more[0] = T;
  asm volatile("" ::"r"(items), "r"(more) : "memory");
  free(more);
  delete[] items;
}

// Alignment

struct Floats {
  float x, y, z, w;
};
struct Doubles {
  double x, y;
};
__global__ void looselyAligned(int* out) {
  __shared__ __align__(16) float words[8 * 64];
  float* own = words + 8 * T;
  *reinterpret_cast<Floats*>(own + 1) = Floats{1, 2, 3, float(T)};
  const Doubles copy = *reinterpret_cast<Doubles*>(own + 2);
  *reinterpret_cast<Doubles*>(own + 2) = Doubles{copy.x, 1};
  out[T] = reinterpret_cast<float4*>(own + 1)->y;
}

__global__ void pairAtFour(int* out) {
  *reinterpret_cast<int2*>(out + 2 * T + 1) = make_int2(T, 1);  // finds misaligned access in out
}

__global__ void quadAtEight(int* out) {
  const int4 quad = reinterpret_cast<int4*>(out + 2)[T];  // finds misaligned access in out
  out[512 + T] = quad.x + quad.y + quad.z + quad.w;
}

// Reads that wait in the checker's buffer

__global__ void longerThanTheLog(int* out) {
  __shared__ int cells[64][70];
  int sum = 0;
  for (int turn = 0; turn < 700 + T % 3; turn++) {
    if (turn < 70) cells[T][turn] = turn;
    sum += cells[T][turn % 70 / (1 + T % 2)];
  }
  out[T] = sum;
}

__global__ void lateInTheLog(int* out) {
  __shared__ int cells[1000];
  for (int at = T; at < 1000; at += 64) cells[at] = at;
  __syncthreads();
  int sum = 0;
  for (int at = 0; at < 938; at++) sum += cells[at + T];  // finds overrun in cells
  out[T] = sum;
}

__global__ void loggedBeforeFault(int* out) {
  __shared__ int cells[64];
  out[T] = cells[T];  // finds uninitialized read in cells
  if (T == 5) __trap();
}

// Order, and what the optimiser must leave alone

__global__ void twoBranches(int* out) {
  __shared__ int cells[63];
  if (T != 63) {
    cells[T] = out[T];
  } else {
    cells[T] = 0;  // finds overrun in cells
  }
}

__global__ void twoBarriers(int* out) {
  if (T < 32) {
    __syncthreads();  // finds divergent barrier
  } else {
    cg::sync(cg::this_thread_block());  // finds divergent barrier
  }
}

__global__ void oneBarrier(int* out) {
  __shared__ int cells[64];
  const bool isLow = T < out[100] + 20;
  for (int turn = 0; turn < 2; turn++) {
    if (isLow) cells[T] = turn;
    __syncthreads();
    if (isLow) out[T] += cells[(T + 1) % 20];
    if (__syncthreads_or(T == 70)) return;
  }
}

__global__ void warpBarriers(int* out) {
  __shared__ int cells[64];
  cells[T] = T;
  __syncwarp();
  const int other = cells[T ^ 31];
  cg::this_thread_block().sync();
  cells[T] = other;
  cg::tiled_partition<4>(cg::this_thread_block()).sync();
  out[T] = cells[T ^ 3];
}

__global__ void shuffleOrdersNothing(int* out) {
  __shared__ int cells[64];
  cells[T] = T;  // finds race in cells
  const int lane = __shfl_xor_sync(~0U, T, 1);
  out[T] = cells[lane];  // finds race in cells
}

__device__ float3 operator*(float3 a, float b) { return make_float3(a.x * b, a.y * b, a.z * b); }
__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__global__ void fusesAlike(int* out) {
  float* cells = reinterpret_cast<float*>(out);
  const float x = 1 + 1.F / (3 + T);
  cells[T] = x * x + (cells[T] - 1);
  const float product = x * (x + 1);
  cells[64 + T] = product + (cells[64 + T] - 2);
  const float3 sum = make_float3(x, x + 2, 1) * (x + 3) + make_float3(-4, -12, 0);
  cells[128 + T] = sum.x;
  cells[192 + T] = sum.y;
}
