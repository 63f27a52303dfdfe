// Do not edit. scripts/layouts.js generates this from lib/native/layouts/device.ts,
// which says what each name means.
// clang-format off
#pragma once

#include <cstddef>
#include <cstdint>

// GCC and clang give the right offsets for a struct with a base class, but warn of it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace offload::layouts {

struct DeviceHeader {
  template <class T>
  static constexpr bool matches() {
    static_assert(offsetof(T, phase) == 0, "DeviceHeader.Phase has moved");
    static_assert(offsetof(T, epoch) == 4, "DeviceHeader.Epoch has moved");
    static_assert(offsetof(T, lost) == 8, "DeviceHeader.Lost has moved");
    static_assert(offsetof(T, firstRing) == 12, "DeviceHeader.FirstRing has moved");
    static_assert(offsetof(T, shutdowns) == 16, "DeviceHeader.Shutdowns has moved");
    static_assert(offsetof(T, exposedBlocks) == 20, "DeviceHeader.ExposedBlocks has moved");
    static_assert(offsetof(T, self) == 24, "DeviceHeader.Self has moved");
    static_assert(sizeof(T) == 32, "DeviceHeader has changed size");
    return true;
  }
};

enum class Phase : int32_t {
  Stopped = 0,
  Running = 1,
  Stopping = 2,
};

}  // namespace offload::layouts

#pragma GCC diagnostic pop
