// The kernels that the tests in this folder share.
extern "C" __global__ void increment(int n, int* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += 1;
}

// The parameters need padding between them, and none after.
__global__ void mixed(char a, double b, short c, double* out, bool d) { *out = a + b + c + d; }

__global__ void __launch_bounds__(64) bounded(int* x) { x[threadIdx.x] = 1; }

__global__ void say(int number) { printf("the kernel says %d\n", number); }

__global__ void insist(int number) { assert(number == 1); }

__global__ void store(int* x) { *x = 1; }

__global__ void trap() { __trap(); }

__global__ void forever(volatile int* started) {
  *started = 1;
  __threadfence_system();
  while (*started == 1) __nanosleep(1000000);
}
