// pocl NAME SIZE COUNT PLACE VALUE
// matmul and reduce of kernels/cpu-kernels.cu, in OpenCL C. The output at PLACE must be VALUE.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cmath>
#include <string>

#include "serve.h"

static const char* source = R"(
void tree(local float* s) {
  for (unsigned k = get_local_size(0) / 2; k > 0; k >>= 1) {
    if (get_local_id(0) < k) s[get_local_id(0)] += s[get_local_id(0) + k];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

kernel void reduce(int n, global const float* in, global float* out) {
  local float s[256];
  int i = get_global_id(0);
  s[get_local_id(0)] = i < n ? in[i] : 0.f;
  barrier(CLK_LOCAL_MEM_FENCE);
  tree(s);
  if (get_local_id(0) == 0) out[get_group_id(0)] = s[0];
}

kernel void matmul(int n, global const float* A, global const float* B, global float* C) {
  local float As[16][16], Bs[16][16];
  int tx = get_local_id(0), ty = get_local_id(1), row = get_global_id(1), col = get_global_id(0);
  float acc = 0;
  for (int t = 0; t < n; t += 16) {
    As[ty][tx] = A[row * n + t + tx];
    Bs[ty][tx] = B[(t + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) acc += As[ty][k] * Bs[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  C[row * n + col] = acc;
})";

static void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL failed with error %d.\n", status);
  std::exit(1);
}

// Calls a function whose last parameter takes its status.
template <class Function, class... Arguments>
static auto create(Function function, Arguments... arguments) {
  cl_int status;
  auto made = function(arguments..., &status);
  check(status);
  return made;
}

int main(int, char** argv) {
  const bool isMatmul = std::string(argv[1]) == "matmul";
  const int n = std::atoi(argv[2]), count = std::atoi(argv[3]), probe = std::atoi(argv[4]);
  const double expected = std::atof(argv[5]);

  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  auto context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  auto queue = create(clCreateCommandQueue, context, device, 0);
  auto program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  auto kernel = create(clCreateKernel, program, argv[1]);

  const int length = isMatmul ? n * n : n;
  float *in = allocate<float>(length), *out = allocate<float>(length + 1344) + 1344;
  for (int i = 0; i < length; i++) in[i] = i % 101;
  auto input = create(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, length * sizeof(float), in);
  auto output = create(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, length * sizeof(float), out);
  cl_uint place = 0;
  auto pass = [&](auto value) { check(clSetKernelArg(kernel, place++, sizeof value, &value)); };
  pass(n);
  pass(input);
  if (isMatmul) pass(input);
  pass(output);

  const size_t threads[] = {size_t(n), size_t(n)}, block[] = {isMatmul ? 16u : 256u, 16};
  auto launch = [&] {
    check(clEnqueueNDRangeKernel(queue, kernel, isMatmul ? 2 : 1, nullptr, threads, block, 0,
                                 nullptr, nullptr));
  };
  launch();
  float result;
  check(clEnqueueReadBuffer(queue, output, CL_TRUE, probe * sizeof result, sizeof result, &result,
                            0, nullptr, nullptr));
  require(std::fabs(result - expected) <= 1e-3 * std::fabs(expected), argv[1]);
  serve(count, [&](int i) {
    launch();
    if (i == count - 1) check(clFinish(queue));
  });
}
