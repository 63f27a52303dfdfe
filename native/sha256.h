#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace offload {

// The SHA-256 of some bytes, as 64 hexadecimal digits.
std::string sha256(const uint8_t* bytes, size_t size);

}  // namespace offload
