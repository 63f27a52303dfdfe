// What a C++ peer needs in order to take turns with us. support/peers.js is the other side.
#pragma once
#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "Wrong result: %s\n", what);
  std::exit(1);
}

// Zeroed and on huge pages, so that a peer's memory is as good as a device's.
template <class T>
T* allocate(size_t length) {
  constexpr size_t kHugePage = 2 << 20;
  size_t bytes = (length * sizeof(T) + kHugePage - 1) / kHugePage * kHugePage;
  void* memory = std::aligned_alloc(kHugePage, bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<T*>(std::memset(memory, 0, bytes));
}

// Call it once the result is checked. A round is operation(0) to operation(count - 1).
template <class Operation>
void serve(int count, Operation operation) {
  std::puts("ready");
  std::fflush(stdout);
  while (std::getchar() != EOF) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; i++) operation(i);
    std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    std::printf("%g\n", took.count() / count);
    std::fflush(stdout);
  }
}
