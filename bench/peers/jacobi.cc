// jacobi SIZE COUNT
#include "serve.h"

static void jacobi(int n, const float* __restrict in, float* __restrict out) {
#pragma omp parallel for
  for (int y = 1; y < n - 1; y++) {
    for (int i = y * n + 1; i < (y + 1) * n - 1; i++) {
      out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
  }
}

int main(int, char** argv) {
  int n = std::atoi(argv[1]);
  float *in = allocate<float>(n * n), *out = allocate<float>(n * n);
  for (int i = 0; i < n * n; i++) in[i] = i % 100;
  jacobi(n, in, out);
  for (int i = 0; i < n * n; i++) {
    bool inside = i > n && i < n * (n - 1) && i % n > 0 && i % n < n - 1;
    int sum = inside ? (i - 1) % 100 + (i + 1) % 100 + (i - n) % 100 + (i + n) % 100 : 0;
    require(4 * out[i] == sum, "jacobi");
  }
  serve(std::atoi(argv[2]), [&](int) { jacobi(n, in, out); });
}
