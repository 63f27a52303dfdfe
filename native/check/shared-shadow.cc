#include "check/shared-shadow.h"

#include <algorithm>
#include <new>
#include <utility>

namespace offload::check {
namespace {

auto firstEndingAfter(const std::vector<GlobalArray>& arrays, uintptr_t address) {
  return std::partition_point(arrays.begin(), arrays.end(),
                              [=](const GlobalArray& array) { return array.end <= address; });
}

}  // namespace

void SharedShadow::declare(uintptr_t start, uintptr_t end, std::vector<GlobalArray> arrays) {
  windowBytes_ = 0;
  lines_ = {};
  arrays_ = std::move(arrays);
  if (!arrays_.empty() && arrays_.front().start < arrays_.back().end) {
    const uintptr_t first = arrays_.front().start >> kLineShift;
    const uintptr_t count = ((arrays_.back().end - 1) >> kLineShift) - first + 1;
    // The lines of the gaps are never touched, and so cost nothing.
    const size_t page = platform::pageBytes();
    pages_.emplace((count * sizeof(SharedLine) + page - 1) / page * page, platform::Use::Sparse);
    if (!pages_->open(0, pages_->size())) throw std::bad_alloc();
    lines_ = {reinterpret_cast<SharedLine*>(pages_->start()), first, count};
  }
  windowStart_ = start;
  windowBytes_ = end - start;
}

Bytes SharedShadow::usableIn(const SharedLine& line) const {
  const uintptr_t start = (lines_.first + (&line - lines_.data)) << kLineShift;
  const uintptr_t end = start + kLineBytes;
  Bytes usable = 0;
  for (auto array = firstEndingAfter(arrays_, start); array != arrays_.end(); ++array) {
    const uintptr_t from = std::max(array->start, start);
    const uintptr_t to = std::min(array->end, end);
    if (from >= end) break;
    if (from < to) usable |= bytesAt(from - start, to - from);
  }
  return usable;
}

const GlobalArray* SharedShadow::nearest(uintptr_t address) const {
  if (arrays_.empty()) return nullptr;
  const auto next = firstEndingAfter(arrays_, address);
  if (next == arrays_.end()) return &arrays_.back();
  if (next == arrays_.begin() || next->start <= address) return &*next;
  const auto previous = next - 1;
  return address - previous->end <= next->start - address ? &*previous : &*next;
}

}  // namespace offload::check
