// Names the line of the source that an instruction of a cxx module comes from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace offload::cpu {

// Code that was inlined from the prelude or a system header has the user's line that called it.
class LineTable {
 public:
  // Copies the table that lib/compiler/cpu/cxx/line-table.ts puts at the end of an image. Only
  // checked and debug images have one. For the rest, every place is empty.
  explicit LineTable(const std::vector<std::byte>& image);

  // Such as "sum.cu:7", or empty. `offset` is from the start of the loaded module.
  std::string placeOf(uint32_t offset) const;

 private:
  struct Row {
    uint32_t start;
    uint32_t place;  // twice the offset of its text, plus 1 if the line is the user's
  };

  uint32_t find(uint32_t offset) const;

  std::vector<Row> rows_;
  std::string texts_;
};

}  // namespace offload::cpu
