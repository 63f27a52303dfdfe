// cpu-kernels NAME SIZE COUNT PLACE VALUE
// What the kernels of support/cpu-problems.js do, as loops. The output at PLACE must be VALUE.
#include <cmath>
#include <map>
#include <string>

#include "serve.h"

#define LOOP __attribute__((noinline)) static

LOOP void saxpy(int n, const float* __restrict x, float* __restrict y) {
  for (int i = 0; i < n; i++) y[i] = 2 * x[i] + y[i];
}

LOOP void jacobi(int n, const float* __restrict in, float* __restrict out) {
  for (int y = 1; y < n - 1; y++) {
    for (int i = y * n + 1; i < (y + 1) * n - 1; i++) {
      out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
  }
}

LOOP void nbody(int n, const float* __restrict p, float* __restrict out) {
  for (int i = 0; i < n; i++) {
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
      float dx = p[j] - p[i], dy = p[n + j] - p[n + i], dz = p[2 * n + j] - p[2 * n + i];
      float r = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01f), s = p[3 * n + j] * r * r * r;
      ax += dx * s, ay += dy * s, az += dz * s;
    }
    out[i] = ax, out[n + i] = ay, out[2 * n + i] = az;
  }
}

LOOP void matmul(int n, const float* __restrict in, float* __restrict out) {
  for (int row = 0; row < n; row++) {
    for (int column = 0; column < n; column++) out[row * n + column] = 0;
    for (int k = 0; k < n; k++) {
      for (int column = 0; column < n; column++) {
        out[row * n + column] += in[row * n + k] * in[k * n + column];
      }
    }
  }
}

LOOP void reduce(int n, const float* __restrict in, float* __restrict out) {
  for (int block = 0; block < n / 256; block++) {
    float sum = 0;
    for (int i = 0; i < 256; i++) sum += in[block * 256 + i];
    out[block] = sum;
  }
}

LOOP void scan(int n, const float* __restrict in, float* __restrict out) {
  for (int block = 0; block < n; block += 256) {
    float sum = 0;
    for (int i = block; i < block + 256; i++) out[i] = sum += in[i];
  }
}

LOOP void layerNorm(int n, const float* __restrict in, float* __restrict out) {
  constexpr int kColumns = 1024;
  const float *weight = in, *bias = in;
  for (int row = 0; row < n; row += kColumns) {
    float sum = 0, squares = 0;
    for (int i = 0; i < kColumns; i++) sum += in[row + i];
    const float mean = sum / kColumns;
    for (int i = 0; i < kColumns; i++) squares += (in[row + i] - mean) * (in[row + i] - mean);
    const float scale = 1 / std::sqrt(squares / kColumns + 1e-5f);
    for (int i = 0; i < kColumns; i++)
      out[row + i] = (in[row + i] - mean) * scale * weight[i] + bias[i];
  }
}

// Register tiles as a CPU wants them: 4 rows by 2 of its widest vectors, over a packed panel.
LOOP void sgemm(int n, const float* __restrict in, float* __restrict out) {
  typedef float Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
  constexpr int kRows = 4, kVectors = 2, kColumns = kVectors * sizeof(Vector) / sizeof(float);
  static Vector* const panel = allocate<Vector>(n * kVectors);
  for (int column = 0; column < n; column += kColumns) {
    for (int k = 0; k < n; k++)
      std::memcpy(&panel[k * kVectors], &in[k * n + column], kVectors * sizeof(Vector));
    for (int row = 0; row < n; row += kRows) {
      Vector sums[kRows][kVectors] = {};
      for (int k = 0; k < n; k++) {
        for (int i = 0; i < kRows; i++) {
          for (int j = 0; j < kVectors; j++)
            sums[i][j] += in[(row + i) * n + k] * panel[k * kVectors + j];
        }
      }
      for (int i = 0; i < kRows; i++) {
        Vector* c = reinterpret_cast<Vector*>(&out[(row + i) * n + column]);
        for (int j = 0; j < kVectors; j++) c[j] = sums[i][j] + 0.5f * c[j];
      }
    }
  }
}

int main(int, char** argv) {
  const std::string name = argv[1];
  const int n = std::atoi(argv[2]), probe = std::atoi(argv[4]);
  const double expected = std::atof(argv[5]);
  const std::map<std::string, decltype(&saxpy)> loops = {
      {"saxpy", saxpy},   {"jacobi", jacobi}, {"nbody", nbody},         {"matmul", matmul},
      {"reduce", reduce}, {"scan", scan},     {"layerNorm", layerNorm}, {"sgemm", sgemm}};
  const auto loop = loops.at(name);
  const bool isSquare = loop == jacobi || loop == matmul || loop == sgemm;
  const int length = isSquare ? n * n : loop == nbody ? 4 * n : n;
  // The offset keeps the two arrays out of each other's cache sets, as on the device.
  float *in = allocate<float>(length), *out = allocate<float>(length + 1344) + 1344;
  for (int i = 0; i < length; i++) in[i] = i % 101;
  loop(n, in, out);
  require(std::fabs(out[probe] - expected) <= 1e-3 * std::fabs(expected), argv[1]);
  serve(std::atoi(argv[3]), [&](int) { loop(n, in, out); });
}
