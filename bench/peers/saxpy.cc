// saxpy LENGTH COUNT
#include "serve.h"

static void saxpy(int n, float a, const float* __restrict x, float* __restrict y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}

int main(int, char** argv) {
  int n = std::atoi(argv[1]);
  float *x = allocate<float>(n), *y = allocate<float>(n);
  for (int i = 0; i < n; i++) x[i] = i % 100, y[i] = 1;
  saxpy(n, 2, x, y);
  for (int i = 0; i < n; i++) require(y[i] == 1 + 2 * (i % 100), "saxpy");
  serve(std::atoi(argv[2]), [&](int) { saxpy(n, 2, x, y); });
}
