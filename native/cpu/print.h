#pragma once

#include <cstdarg>

namespace offload::cpu {

// A kernel's printf. The text goes to standard output at once, and in one piece.
int print(const char* format, va_list arguments) noexcept;

}  // namespace offload::cpu
