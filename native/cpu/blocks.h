#pragma once

#include <memory>

#include "../prelude/abi.h"
#include "cpu/code.h"

namespace offload::cpu {

// Runs a kernel that was compiled against the prelude.
std::unique_ptr<Code> makeCode(const offload_abi::Kernel& kernel, bool isChecked);

}  // namespace offload::cpu
