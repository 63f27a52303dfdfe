#pragma once

#include <memory>

#include "../prelude/ptx/abi.h"
#include "cpu/code.h"

namespace offload::cpu {

// Runs a kernel that was translated from PTX.
std::unique_ptr<Code> makeCode(const offload_abi::ptx::Kernel& kernel, bool isChecked);

}  // namespace offload::cpu
