#pragma once

namespace offload::cpu {

// CUDA's vprintf, whose arguments lie in memory at their natural alignment. As on a GPU, it returns
// the number of arguments that it read, or -1 for a null format.
int printPacked(const char* format, const void* arguments) noexcept;

}  // namespace offload::cpu
