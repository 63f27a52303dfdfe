// Names the line of the source that an instruction of a cxx module comes from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "platform/traps.h"

namespace offload::cpu {

// Whether the image is of a module that has the `debug` option, from either engine.
bool isForDebugger(const std::vector<std::byte>& image);

// Code that was inlined from the prelude or a system header has the user's line that called it.
class LineTable {
 public:
  // Copies the table that lib/compiler/cpu/cxx/line-table.ts puts at the end of an image. Only
  // checked and debug images have one. For the rest, every place is empty. The module is
  // loaded at `start`.
  LineTable(const std::vector<std::byte>& image, uintptr_t start);

  bool isEmpty() const { return rows_.empty(); }

  // Such as "sum.cu:7", or empty. `offset` is from the start of the loaded module.
  std::string placeOf(uint32_t offset) const;
  // The innermost line of the user's, or empty.
  std::string placeOf(const platform::Backtrace& backtrace) const;

 private:
  struct Row {
    uint32_t start;
    uint32_t place;  // twice the offset of its text, plus 1 if the line is the user's
  };

  uint32_t find(uint32_t offset) const;

  uintptr_t start_;
  std::vector<Row> rows_;
  std::string texts_;
};

}  // namespace offload::cpu
