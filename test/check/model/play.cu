// Plays a list of steps. model.js describes them, and works out whether they race.
struct Step {
  int operation, isShared, bytes, start, layout, value, first, end, blocks, lanes;
};

enum { READ, WRITE, BARRIER, WARP_BARRIER, VOLATILE_READ, VOLATILE_WRITE, ATOMIC, HAND_OVER };

template <bool kIsStrong, class T>
__device__ __forceinline__ unsigned touch(int operation, T* at, unsigned value) {
  if (operation == READ) return *at;
  if (operation == WRITE) *at = value;
  if constexpr (kIsStrong) {
    if (operation == VOLATILE_READ) return *(volatile T*)at;
    if (operation == VOLATILE_WRITE) *(volatile T*)at = value;
    if (operation == ATOMIC) atomicAdd((unsigned*)at, 1);
  }
  return 0;
}

// Each layout has its own line of code, so that an engine can see the pattern of its addresses.
template <bool kIsStrong, class T>
__device__ __forceinline__ unsigned access(const Step& step, T* start) {
  const unsigned thread = threadIdx.x, value = step.value < 0 ? thread : step.value;
  if (step.layout == 0) return touch<kIsStrong>(step.operation, start, value);
  if (step.layout == 1) return touch<kIsStrong>(step.operation, start + thread, value);
  return touch<kIsStrong>(step.operation, start + (thread * step.layout & 63), value);
}

template <bool kIsStrong>
__device__ __forceinline__ unsigned access(const Step& step, unsigned char* memory) {
  unsigned char* start = memory + step.start;
  if (step.bytes == 1) return access<kIsStrong, unsigned char>(step, start);
  if (step.bytes == 2) return access<kIsStrong>(step, (unsigned short*)start);
  return access<kIsStrong>(step, (unsigned*)start);
}

template <bool kIsStrong>
__global__ void play(int count, const int* steps, unsigned char* memory, int* flags,
                     unsigned* sums) {
  __shared__ unsigned tile[128];
  for (int at = threadIdx.x; at < 128; at += blockDim.x) tile[at] = 0;
  __syncthreads();
  unsigned sum = 0;
  for (int number = 0; number < count; number++) {
    const Step step = ((const Step*)steps)[number];
    const bool isInBlock = step.blocks >> blockIdx.x & 1;
    const bool isInRange = threadIdx.x >= step.first && threadIdx.x < step.end;
    if (step.operation == BARRIER) {
      if (isInBlock) __syncthreads();
    } else if (step.operation == WARP_BARRIER) {
      if (isInBlock && isInRange && step.lanes >> threadIdx.x % 32 & 1) __syncwarp(step.lanes);
    } else if (step.operation == HAND_OVER) {
      if constexpr (kIsStrong) {
        if (blockIdx.x == step.blocks && threadIdx.x == step.first) {
          __threadfence();
          atomicExch(flags + number, 1);
        }
        if (blockIdx.x == step.value && threadIdx.x == step.end) {
          while (atomicAdd(flags + number, 0) == 0) continue;
          __threadfence();
        }
      }
    } else if (isInBlock && isInRange) {
      sum += step.isShared ? access<kIsStrong>(step, (unsigned char*)tile)
                           : access<kIsStrong>(step, memory);
    }
  }
  sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
