#include "cpu/line-table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace offload::cpu {
namespace {

constexpr std::string_view kDebugMark = "OFFDEBUG";

struct LineTableEnd {
  uint32_t rows;
  uint32_t textBytes;
  std::array<char, 8> magic;
};

}  // namespace

bool isForDebugger(const std::vector<std::byte>& image) {
  const size_t bytes = kDebugMark.size();
  return image.size() >= bytes &&
         std::memcmp(&image[image.size() - bytes], kDebugMark.data(), bytes) == 0;
}

LineTable::LineTable(const std::vector<std::byte>& image, uintptr_t start) : start_(start) {
  LineTableEnd end{};
  const size_t size = image.size() - (isForDebugger(image) ? kDebugMark.size() : 0);
  if (size < sizeof end) return;
  const size_t endAt = size - sizeof end;
  std::memcpy(&end, &image[endAt], sizeof end);
  if (std::string_view(end.magic.data(), end.magic.size()) != "OFFLINES") return;
  const size_t rowBytes = end.rows * sizeof(Row);
  if (end.rows == 0 || rowBytes + end.textBytes > endAt) return;
  const size_t textsAt = endAt - end.textBytes;
  rows_.resize(end.rows);
  std::memcpy(rows_.data(), &image[textsAt - rowBytes], rowBytes);
  texts_.assign(reinterpret_cast<const char*>(&image[textsAt]), end.textBytes);
}

// Place 0 is empty. The last row has it.
uint32_t LineTable::find(uint32_t offset) const {
  const auto isBefore = [](uint32_t wanted, const Row& row) { return wanted < row.start; };
  const auto next = std::upper_bound(rows_.begin(), rows_.end(), offset, isBefore);
  return next == rows_.begin() ? 0 : (next - 1)->place;
}

std::string LineTable::placeOf(uint32_t offset) const {
  const uint32_t at = find(offset) / 2;
  return at < texts_.size() ? &texts_[at] : "";
}

std::string LineTable::placeOf(const platform::Backtrace& backtrace) const {
  for (size_t level = 0; level < backtrace.depth; level++) {
    const uintptr_t offset = backtrace.addresses[level] - start_;
    if (offset <= UINT32_MAX && find(offset) % 2 == 1) return placeOf(offset);
  }
  return "";
}

}  // namespace offload::cpu
