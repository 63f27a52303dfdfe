// LLVM's runtime on its host device, over arrays of 64 floats:
// libomptarget absent COUNT | present COUNT ARRAYS | launch COUNT
#include <omp.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "serve.h"

constexpr int kLength = 64;

static bool isPresent(float* array) { return omp_target_is_present(array, 0); }

static void enter(float* array) {
#pragma omp target enter data map(to : array [0:kLength])
}

static void exitFrom(float* array) {
#pragma omp target exit data map(from : array [0:kLength])
}

static void enterAndExit(float* array) {
  enter(array);
  exitFrom(array);
}

static void absent(int count) {
  float* array = new float[kLength]{1};
  enter(array);
  array[0] = 2;
  exitFrom(array);
  require(array[0] == 1 && !isPresent(array), "the device has memory of its own");
  serve(count, [&](int) { enterAndExit(array); });
}

static void present(int count, int live) {
  std::vector<float*> arrays(live);
  for (float*& array : arrays) enter(array = new float[kLength]());
  std::shuffle(arrays.begin(), arrays.end(), std::mt19937(1));
  arrays[0][0] = 2;
  enterAndExit(arrays[0]);
  require(arrays[0][0] == 2 && isPresent(arrays[0]), "a present array is not copied");
  serve(count, [&](int i) { enterAndExit(arrays[i % live]); });
}

static void launch(int count) {
  float *x = new float[kLength]{1}, *y = new float[kLength]{2}, *z = new float[kLength]();
  for (float* array : {x, y, z}) enter(array);
  auto add = [&](int) {
#pragma omp target map(to : x [0:kLength], y [0:kLength]) map(tofrom : z [0:kLength])
    z[0] += x[0] + y[0];
  };
  add(0);
  require(z[0] == 0, "the kernel runs on the device");
#pragma omp target update from(z [0:kLength])
  require(z[0] == 3, "the kernel adds");
  serve(count, add);
}

int main(int, char** argv) {
  std::string work = argv[1];
  int count = std::atoi(argv[2]);
  if (work == "absent") absent(count);
  if (work == "present") present(count, std::atoi(argv[3]));
  if (work == "launch") launch(count);
}
