#include "cuda/arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace stand_in {
namespace {

constexpr uint64_t kOffset = 256;
constexpr int kGarbage = 0xa5;
constexpr uint64_t kMostGarbage = 16 << 20;  // at each end of a block

uint64_t spanOf(uint64_t bytes) {
  const auto page = static_cast<uint64_t>(getpagesize());
  return (kOffset + bytes + page - 1) / page * page;
}

void* pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }

void protect(uintptr_t start, uint64_t bytes, bool open) {
  mprotect(pointer(start), bytes, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

}  // namespace

Arena::Arena()
    : base_(reinterpret_cast<uintptr_t>(
          mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      end_(base_) {}

Arena& Arena::device() {
  static Arena& arena = *new Arena();
  return arena;
}

Arena& Arena::host() {
  static Arena& arena = *new Arena();
  return arena;
}

uintptr_t Arena::allocate(uint64_t bytes) {
  const uint64_t span = spanOf(bytes);
  std::vector<uintptr_t>& freed = freeBySize_[span];
  if (freed.empty()) {
    if (!contains(end_ + span)) return 0;
    freed.push_back(end_);
    end_ += span;
  }
  const uintptr_t start = freed.back();
  freed.pop_back();

  protect(start, span, true);
  const uint64_t garbage = std::min(span, kMostGarbage);
  std::memset(pointer(start), kGarbage, garbage);
  if (garbage < span) std::memset(pointer(start + span - garbage), kGarbage, garbage);
  if (this == &device() && accesses_ == 0) protect(start, span, false);
  return start + kOffset;
}

void Arena::free(uintptr_t address, uint64_t bytes) {
  const uintptr_t start = address - kOffset;
  madvise(pointer(start), spanOf(bytes), MADV_DONTNEED);
  if (this == &host()) protect(start, spanOf(bytes), false);
  freeBySize_[spanOf(bytes)].push_back(start);
}

Arena::Access::Access() {
  Arena& arena = device();
  if (arena.accesses_++ == 0) protect(arena.base_, arena.end_ - arena.base_, true);
}

Arena::Access::~Access() {
  Arena& arena = device();
  if (--arena.accesses_ == 0) protect(arena.base_, arena.end_ - arena.base_, false);
}

bool Arena::explainTouch(uintptr_t address) {
  const bool isOnDevice = device().contains(address);
  if (!isOnDevice && !host().contains(address)) return false;
  dprintf(STDERR_FILENO, "CUDA stand-in: the host touched %s memory\n",
          isOnDevice ? "device" : "freed");
  return true;
}

}  // namespace stand_in
