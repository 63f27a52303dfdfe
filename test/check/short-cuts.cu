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
