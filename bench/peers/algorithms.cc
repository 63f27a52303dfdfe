// algorithms NAME LENGTH COUNT: the work of support/algorithm-problems.js, on every core.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "serve.h"

constexpr int kBest = 100;

static int n;
static float *x, *y;
static int *keys, *outKeys;

static uint32_t scramble(uint32_t i) {
  i = (i ^ i >> 16) * 0x45d9f3b;
  i = (i ^ i >> 16) * 0x45d9f3b;
  return i ^ i >> 16;
}

struct Share {
  int thread = omp_get_thread_num();
  int begin = int64_t(n) * thread / omp_get_num_threads();
  int end = int64_t(n) * (thread + 1) / omp_get_num_threads();
};

static void map(float a, const float* __restrict x, float* __restrict y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = a * x[i] + y[i];
}

static double reduce() {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum) simdlen(32)
  for (int i = 0; i < n; i++) sum += x[i];
  return sum;
}

static void scan() {
  std::vector<double> sums(omp_get_max_threads());
#pragma omp parallel
  {
    const Share own;
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(32)
    for (int i = own.begin; i < own.end; i++) sum += x[i];
    sums[own.thread] = sum;
#pragma omp barrier
    double total = std::accumulate(sums.begin(), sums.begin() + own.thread, 0.0);
    for (int i = own.begin; i < own.end; i++) y[i] = total += x[i];
  }
}

static int selectLow() {
  std::vector<int> counts(omp_get_max_threads());
#pragma omp parallel
  {
    const Share own;
    int count = 0;
    for (int i = own.begin; i < own.end; i++) count += x[i] < 0.5f;
    counts[own.thread] = count;
#pragma omp barrier
    int next = std::accumulate(counts.begin(), counts.begin() + own.thread, 0);
    for (int i = own.begin, end = next + count; next < end; i++) {
      const float value = y[next] = x[i];
      next += value < 0.5f;
    }
  }
  return std::accumulate(counts.begin(), counts.end(), 0);
}

// A thread takes the runs that begin in its share.
static int reduceByKey() {
  std::vector<int> counts(omp_get_max_threads());
#pragma omp parallel
  {
    const Share own;
    int count = own.begin == 0;
    for (int i = std::max(own.begin, 1); i < own.end; i++) count += keys[i] != keys[i - 1];
    counts[own.thread] = count;
#pragma omp barrier
    int next = std::accumulate(counts.begin(), counts.begin() + own.thread, 0);
    int i = own.begin;
    while (i > 0 && i < own.end && keys[i] == keys[i - 1]) i++;
    while (i < own.end) {
      const int key = keys[i];
      double sum = 0;
      for (; i < n && keys[i] == key; i++) sum += x[i];
      outKeys[next] = key;
      y[next++] = sum;
    }
  }
  return std::accumulate(counts.begin(), counts.end(), 0);
}

// Each is a value and its negated index, so that the greater pair is the better.
using Best = std::vector<std::pair<float, int>>;

static Best topK() {
  Best all;
#pragma omp parallel
  {
    const Share own;
    Best heap(kBest, {-INFINITY, 0});
    float worst = -INFINITY;
    for (int i = own.begin; i < own.end; i++) {
      if (x[i] <= worst) continue;
      std::pop_heap(heap.begin(), heap.end(), std::greater());
      heap.back() = {x[i], -i};
      std::push_heap(heap.begin(), heap.end(), std::greater());
      worst = heap.front().first;
    }
#pragma omp critical
    all.insert(all.end(), heap.begin(), heap.end());
  }
  std::sort(all.begin(), all.end(), std::greater());
  all.resize(kBest);
  return all;
}

static void philox(float* __restrict out) {
#pragma omp parallel for simd
  for (int counter = 0; counter < n / 4; counter++) {
    uint32_t a = counter, b = 0, c = 0, d = 0;
#pragma GCC unroll 10
    for (uint32_t round = 0; round < 10; round++) {
      const uint64_t first = uint64_t{0xD2511F53} * a, second = uint64_t{0xCD9E8D57} * c;
      a = uint32_t(second >> 32) ^ b ^ round * 0x9E3779B9;
      c = uint32_t(first >> 32) ^ d ^ round * 0xBB67AE85;
      b = second, d = first;
    }
    out[4 * counter] = int(a >> 8) * 0x1p-24f, out[4 * counter + 1] = int(b >> 8) * 0x1p-24f;
    out[4 * counter + 2] = int(c >> 8) * 0x1p-24f, out[4 * counter + 3] = int(d >> 8) * 0x1p-24f;
  }
}

int main(int, char** argv) {
  const std::string name = argv[1];
  n = std::atoi(argv[2]);
  x = allocate<float>(n), y = allocate<float>(n);
  keys = allocate<int>(n), outKeys = allocate<int>(n);
  for (int i = 0, key = 0; i < n; i++) {
    x[i] = (scramble(i) >> 8) * 0x1p-24f;
    keys[i] = key += scramble(i) % 64 == 0;
  }
  // Every such sum is exact.
  const double sum = std::accumulate(x, x + n, 0.0);
  const auto run = [&](const char* wanted, auto operation, auto isRight) {
    if (name != wanted) return;
    require(isRight(), wanted);
    serve(std::atoi(argv[3]), [&](int) { operation(); });
  };
  volatile double kept;

  run(
      "map", [] { map(2, x, y); },
      [&] {
        map(2, x, y);
        return std::accumulate(y, y + n, 0.0) == 2 * sum;
      });
  run(
      "reduce", [&] { kept = reduce(); }, [&] { return reduce() == sum; });
  run("scan", scan, [&] {
    scan();
    return y[n - 1] == float(sum) && std::is_sorted(y, y + n);
  });
  run("select", selectLow, [] {
    std::vector<float> low;
    std::copy_if(x, x + n, std::back_inserter(low), [](float value) { return value < 0.5f; });
    return std::equal(low.begin(), low.end(), y, y + selectLow());
  });
  run("reduceByKey", reduceByKey, [&] {
    const int runs = reduceByKey();
    const double ofRuns = std::accumulate(y, y + runs, 0.0);
    return runs == keys[n - 1] - keys[0] + 1 && std::abs(ofRuns / sum - 1) < 1e-7;
  });
  run("topK", topK, [] {
    std::partial_sort_copy(x, x + n, y, y + kBest, std::greater());
    const Best best = topK();
    return std::equal(y, y + kBest, best.begin(), [](float a, auto b) { return a == b.first; });
  });
  run(
      "random", [] { philox(y); },
      [] {
        philox(y);
        return y[0] == 0x6627e8 * 0x1p-24f && y[3] == 0x9b00db * 0x1p-24f;
      });
}
