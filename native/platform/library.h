#pragma once

#include <string>

namespace offload::platform {

// A shared library, closed when this is destroyed.
class Library {
 public:
  // Throws std::runtime_error with the loader's text.
  explicit Library(const std::string& path);
  ~Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  // Null when the library has no such symbol.
  void* find(const char* symbol) const;

  // From now on, the library's calls of signal() do nothing.
  void keepFromSettingSignals() const;

 private:
  void* handle_;
};

}  // namespace offload::platform
