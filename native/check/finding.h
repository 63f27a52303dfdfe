// What the checker found in one launch.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../prelude/abi.h"

namespace offload::check {

// What one thread did.
struct Side {
  std::string role;   // such as "written", which goes before "at"
  std::string place;  // such as "sum.cu:7", or empty
  offload_abi::Index block{};
  offload_abi::Index thread{};
};

struct Finding {
  // "race", "overrun", "use after free", "uninitialized read", "misaligned access" or
  // "divergent barrier"
  std::string kind;
  std::string variable;  // empty if it is not known
  std::string problem;   // a sentence that starts with the kernel's name
  std::string fix;
  std::vector<Side> sides;  // one or two
};

// No two findings have the same kind and places.
struct Report {
  std::vector<Finding> findings;
  uint64_t omitted = 0;  // how many more there were
};

}  // namespace offload::check
