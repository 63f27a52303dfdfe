#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "backend.h"

namespace offload::cpu {

// `image` is a shared object whose exports are those of prelude/abi.h or prelude/ptx/abi.h.
// Throws InvalidImage.
std::unique_ptr<Module> loadModule(const std::vector<std::byte>& image);

}  // namespace offload::cpu
