// Do not edit. scripts/layouts.js generates this from lib/native/layouts/block.ts,
// which says what each name means.
// clang-format off
#pragma once

#include <cstddef>
#include <cstdint>

// GCC and clang give the right offsets for a struct with a base class, but warn of it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace offload::layouts {

constexpr int32_t kMarksAfterPoison = 8;

enum class Mark : int32_t {
  Divided = 1,
  Shared = 2,
  Exposed = 4,
};

}  // namespace offload::layouts

#pragma GCC diagnostic pop
