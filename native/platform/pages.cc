#include "platform/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace offload::platform {
namespace {

void* mapClosed(void* place, size_t bytes, Use use = Use::Dense) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (place == nullptr ? 0 : MAP_FIXED) |
                    (use == Use::Sparse ? MAP_NORESERVE : 0);
  return mmap(place, bytes, PROT_NONE, flags, -1, 0);
}

}  // namespace

size_t pageBytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void discardPages(std::byte* start, size_t bytes) noexcept {
  const size_t page = pageBytes();
  const size_t skipped = (page - reinterpret_cast<uintptr_t>(start) % page) % page;
  if (bytes < skipped + page) return;
  madvise(start + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
}

AddressRange::AddressRange(size_t bytes, Use use)
    : start_(static_cast<std::byte*>(mapClosed(nullptr, bytes, use))), size_(bytes) {
  if (start_ == MAP_FAILED) throw std::bad_alloc();
}

AddressRange::~AddressRange() { munmap(start_, size_); }

bool AddressRange::open(size_t offset, size_t bytes, bool preferHugePages) noexcept {
  if (mprotect(start_ + offset, bytes, PROT_READ | PROT_WRITE) != 0) return false;
  madvise(start_ + offset, bytes, preferHugePages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return true;
}

void AddressRange::close(size_t offset, size_t bytes) noexcept {
  mapClosed(start_ + offset, bytes);
}

// An odd number of pages keeps the areas from competing for the same entries of the TLB.
GuardedPages::GuardedPages(size_t bytes, size_t count, Use use)
    : bytes_(((bytes + pageBytes() - 1) / pageBytes() | 1) * pageBytes()),
      range_(count * (kGuardBytes + bytes_) + kGuardBytes, use) {
  for (size_t index = 0; index < count; index++) {
    if (!range_.open(start(index) - range_.start(), bytes_)) throw std::bad_alloc();
  }
}

}  // namespace offload::platform
