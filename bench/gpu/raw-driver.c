// The benchmark's operations, straight on the CUDA driver: raw-driver LIBRARY GPU CUBIN BYTES
// It answers each line "OPERATION BYTES COUNT" with the milliseconds for one operation.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef unsigned long long Pointer;

enum { kReplayedLaunches = 100 };

static void* library;
static void* stream;
static Pointer arrays[3];
static float *pinned, *pageable;
static int (*launchKernel)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                           unsigned, void*, void**, void**);
static int (*synchronize)(void*);
static int (*upload)(Pointer, const void*, size_t, void*);
static int (*download)(void*, Pointer, size_t, void*);

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "raw-driver: %s failed\n", what);
  exit(1);
}

static void* find(const char* name) {
  void* function = dlsym(library, name);
  require(function != NULL, name);
  return function;
}

#define CHECK(call) require((call) == 0, #call)
#define DRIVER(name, types, ...) CHECK(((int(*) types)find(#name))(__VA_ARGS__))

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void* loadModule(const char* path) {
  static char image[1 << 20];
  FILE* file = fopen(path, "rb");
  require(file && fread(image, 1, sizeof image, file) > 0 && feof(file), "reading the cubin");
  fclose(file);
  void* module;
  DRIVER(cuModuleLoadDataEx, (void**, void*, unsigned, void*, void*), &module, image, 0, 0, 0);
  return module;
}

static double timeCopies(const char* operation, size_t bytes, int count) {
  float* host = strstr(operation, "pinned") ? pinned : pageable;
  const int up = strstr(operation, "upload") != NULL;
  const double start = now();
  for (int i = 0; i < count; i++) {
    CHECK(up ? upload(arrays[0], host, bytes, stream) : download(host, arrays[0], bytes, stream));
    CHECK(synchronize(stream));
  }
  return (now() - start) / count;
}

static double timeLaunches(void* module, const char* operation, size_t bytes, int count) {
  const int awaited = strcmp(operation, "awaited") == 0;
  const unsigned block = bytes > 0 ? 256 : 1, grid = bytes > 0 ? bytes / 4 / block : 1;
  void *kernel, *arguments[] = {&arrays[0], &arrays[1], &arrays[2]};
  DRIVER(cuModuleGetFunction, (void**, void*, const char*), &kernel, module,
         awaited ? "add" : operation);
  const double start = now();
  for (int i = 0; i < count; i++) {
    CHECK(launchKernel(kernel, grid, 1, 1, block, 1, 1, 0, stream, arguments, NULL));
    if (awaited) CHECK(synchronize(stream));
  }
  CHECK(synchronize(stream));
  return (now() - start) / count;
}

static int byValue(const void* a, const void* b) {
  return (*(const float*)a > *(const float*)b) - (*(const float*)a < *(const float*)b);
}

static double timeByEvents(void* module, int count) {
  int (*record)(void*, void*) = find("cuEventRecord");
  void *kernel, *arguments[] = {&arrays[0], &arrays[1], &arrays[2]}, *events[2 * count];
  float times[count];
  DRIVER(cuModuleGetFunction, (void**, void*, const char*), &kernel, module, "spin");
  for (int i = 0; i < 2 * count; i++) DRIVER(cuEventCreate, (void**, unsigned), &events[i], 0);
  for (int i = 0; i < count; i++) {
    CHECK(record(events[2 * i], stream));
    CHECK(launchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
    CHECK(record(events[2 * i + 1], stream));
  }
  CHECK(synchronize(stream));
  for (int i = 0; i < count; i++) {
    DRIVER(cuEventElapsedTime, (float*, void*, void*), &times[i], events[2 * i], events[2 * i + 1]);
  }
  for (int i = 0; i < 2 * count; i++) DRIVER(cuEventDestroy_v2, (void*), events[i]);
  qsort(times, count, sizeof *times, byValue);
  return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static double measure(void* module, const char* operation, size_t bytes, int count) {
  if (strcmp(operation, "events") == 0) return timeByEvents(module, count);
  if (strcmp(operation, "replay") == 0) {
    return kReplayedLaunches * timeLaunches(module, "add", 0, kReplayedLaunches * count);
  }
  if (strstr(operation, "load")) return timeCopies(operation, bytes, count);
  return timeLaunches(module, operation, bytes, count);
}

int main(int count, char** words) {
  require(count == 5 && (library = dlopen(words[1], RTLD_LAZY)), "opening the driver");
  const size_t most = strtoull(words[4], NULL, 10);
  int device;
  void* context;
  DRIVER(cuInit, (unsigned), 0);
  DRIVER(cuDeviceGet, (int*, int), &device, atoi(words[2]));
  DRIVER(cuDevicePrimaryCtxRetain, (void**, int), &context, device);
  DRIVER(cuCtxSetCurrent, (void*), context);
  DRIVER(cuStreamCreate, (void**, unsigned), &stream, 1);
  DRIVER(cuMemHostAlloc, (float**, size_t, unsigned), &pinned, most, 1);
  launchKernel = find("cuLaunchKernel");
  synchronize = find("cuStreamSynchronize");
  upload = find("cuMemcpyHtoDAsync_v2");
  download = find("cuMemcpyDtoHAsync_v2");
  void* module = loadModule(words[3]);

  require((pageable = malloc(most)) != NULL, "malloc");
  for (size_t i = 0; i < most / 4; i++) pinned[i] = pageable[i] = i % 100 + 1;
  for (int i = 0; i < 3; i++) {
    DRIVER(cuMemAlloc_v2, (Pointer*, size_t), &arrays[i], most);
    CHECK(upload(arrays[i], pageable, most, stream));
  }
  timeLaunches(module, "add", 0, 1);
  float sum;
  CHECK(download(&sum, arrays[2], sizeof sum, stream));
  CHECK(synchronize(stream));
  require(sum == 3, "the check of the result");

  puts("ready");
  char operation[32];
  size_t bytes;
  while (fflush(stdout) == 0 && scanf("%31s %zu %d", operation, &bytes, &count) == 3) {
    printf("%g\n", measure(module, operation, bytes, count));
  }
}
