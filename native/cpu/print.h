#pragma once

#include <array>
#include <cstdarg>
#include <cstddef>
#include <string_view>

namespace offload::cpu {

// Holds the output of one printf, and a null byte. Longer output is cut short.
using PrintBuffer = std::array<char, size_t{16} << 10>;

// A kernel's printf. The text goes to standard output at once, and in one piece.
int print(const char* format, va_list arguments) noexcept;

void printWhole(std::string_view text) noexcept;

// Measures a kernel's string, as far as `most` bytes. A bad pointer ends the kernel here, so the
// caller may hold no lock or allocation. A null one gives "(null)".
std::string_view readKernelText(const char* text, size_t most = sizeof(PrintBuffer)) noexcept;

}  // namespace offload::cpu
