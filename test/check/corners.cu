// Each kernel runs in 64 blocks of 64 threads. The start of its name says what is to be found.
#define T threadIdx.x
// A line takes the short cuts only once it has been used, so these go round a few times first.
#define FILL                                 \
  __shared__ alignas(128) int tile[64];      \
  tile[T] = T;                               \
  __syncthreads();                           \
  for (int turn = 0; turn < count; turn++) { \
    tile[T] = tile[T] * count;               \
    __syncthreads();                         \
  }
#define OUT out[blockIdx.x * 64 + T]

// The log of reads

__global__ void raceAfterLoggedRead(int count, int* out) {
  FILL if (T < 32) OUT = tile[40];
  if (T == 63) tile[40] = count;
}

__global__ void raceAfterTheLogIsFull(int count, int* out) {
  FILL int sum = 0;
  if (T == 0 && blockIdx.x == 0) {
    for (int turn = 0; turn < 35000 * count; turn++) sum += tile[turn * count % 7];
    sum += tile[40];
  }
  if (T == 63) tile[40] = count;
  OUT = sum;
}

__global__ void raceAfterAnotherWarpsBarrier(int count, int* out) {
  FILL if (T < 32) OUT = tile[40];
  __syncwarp();
  if (T == 63) tile[40] = count;
}

__global__ void nothingAfterWarpBarrier(int count, int* out) {
  FILL if (T < 32) OUT = tile[7];
  __syncwarp();
  if (T == 31) tile[7] = count;
}

__global__ void nothingAfterBarrier(int count, int* out) {
  FILL OUT = tile[40];
  __syncthreads();
  OUT += tile[7];
  if (T == 7) tile[40] = count;
  __syncwarp();
}

// Warps that take whole lines

__global__ void raceOfWholeWriteAfterRead(int count, int* out) {
  FILL if (T < 32) OUT = tile[T + 32];
  if (T >= 32) tile[T] = count;
  __syncthreads();
  OUT += tile[T];
}

__global__ void raceOfWholeWriteAfterLoggedRead(int count, int* out) {
  FILL if (T < 32) OUT = tile[40];
  if (T >= 32) tile[T] = count;
  __syncthreads();
  OUT += tile[T];
}

__global__ void raceOfWholeReadAfterWrite(int count, int* out) {
  FILL if (T < 32) tile[T] = count;
  if (T >= 32) OUT = tile[T - 32];
}

__global__ void raceOfWholeWrites(int count, int* out) {
  FILL if (T < 32) tile[T] = count;
  if (T >= 32) tile[T - 32] = count + 1;
  __syncthreads();
  OUT = tile[T];
}

__global__ void nothingInWholeWritesOfOneValue(int count, int* out) {
  FILL if (T < 32) tile[T] = count + T;
  if (T >= 32) tile[T - 32] = count + T - 32;
  __syncthreads();
  OUT = tile[T];
}

__global__ void uninitializedButForAnEarlierBlock(int count, int* out) {
  __shared__ alignas(128) int tile[64];
  if (blockIdx.x % 2 == 0) tile[T] = count;
  __syncthreads();
  OUT = tile[T];
}

__global__ void overrunOfAWholeLine(int count, int* out) {
  __shared__ alignas(128) int tile[60];
  if (T < 60) tile[T] = count;
  __syncthreads();
  tile[T] = count + 1;
  __syncthreads();
  OUT = tile[T / 2];
}

// A write waits for its value

__global__ void nothingInReadingBackVolatile(int count, int* out) {
  __shared__ volatile int own[64];
  own[T] = count;
  OUT = own[T];
}

__global__ void nothingInReadingBackBytes(int count, int* out) {
  __shared__ float own[64];
  int bits;
  own[T] = count;
  memcpy(&bits, &own[T], sizeof bits);
  OUT = bits;
}

// NVIDIA's compiler has every thread load a variable that only some of them read

__global__ void nothingInGuardedReadOfUnwritten(int count, int* out) {
  __shared__ int found, where;
  if (T == 0) found = 0;
  __syncthreads();
  if (T == 100 * count) found = 1, where = T;
  __syncthreads();
  OUT = found ? where : -1;
}

__global__ void raceOfGuardedRead(int count, int* out) {
  __shared__ int cell;
  if (T == 0) cell = count;
  __syncwarp();
  OUT = T == 40 ? cell : 0;
}

// Order among some threads only

__global__ void raceWithTheOtherHalfOfAWarp(int count, int* out) {
  __shared__ int cell;
  if (T == 0) cell = count;
  __syncthreads();
  if (T < 32) OUT = cell;
  __syncwarp(T % 32 < 16 ? 0xffff : 0xffff0000);
  if (T == 0) cell = 1;
  __syncthreads();
  OUT += cell;
}

__global__ void raceOfResetWithoutBarrier(int count, int* out) {
  __shared__ int total;
  if (T == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, count);
  if (T == 63) total = 0;
  __syncthreads();
  OUT = total;
}

// Lines that are read or written one element at a time

__global__ void uninitializedInALoggedLine(int count, int* out) {
  __shared__ alignas(128) int tile[16];
  if (T != 9 && T < 16) tile[T] = count;
  __syncthreads();
  OUT = tile[T / 4];
}

__global__ void raceInALineWrittenInOrder(int count, int* out) {
  __shared__ alignas(128) int tile[16];
  for (int turn = 0; turn < count; turn++) {
    if (T < 16) tile[T == 2 ? 9 : T] = T;
    __syncthreads();
  }
  OUT = tile[0];
}

__global__ void overrunOfALineWrittenInOrder(int count, int* out) {
  __shared__ alignas(128) int tile[10];
  if (T < 9 + count) tile[T] = count;
  __syncthreads();
  OUT = tile[T % 10];
}
