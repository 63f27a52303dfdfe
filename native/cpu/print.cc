#include "cpu/print.h"

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "platform/system.h"

namespace offload::cpu {

int print(const char* format, va_list arguments) noexcept {
  // A bad pointer among the arguments ends the kernel inside vsnprintf, so no lock or allocation
  // may be held yet.
  PrintBuffer text;
  const int length = std::vsnprintf(text.data(), text.size(), format, arguments);
  if (length < 0) return -1;
  printWhole({text.data(), std::min<size_t>(length, text.size() - 1)});
  return length;
}

void printWhole(std::string_view text) noexcept {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  platform::writeToStandardOutput(text.data(), text.size());
}

std::string_view readKernelText(const char* text, size_t most) noexcept {
  if (text == nullptr) return std::string_view("(null)").substr(0, most);
  size_t length = 0;
  while (length < most && text[length] != 0) length++;
  return {text, length};
}

}  // namespace offload::cpu
