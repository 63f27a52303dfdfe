#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace offload::platform {

class Descriptor;

// A shared library, closed when this is destroyed.
class Library {
 public:
  // Throws std::runtime_error with the loader's text. `file` stays open as long as the library.
  explicit Library(const std::string& path, std::shared_ptr<const Descriptor> file = nullptr);
  ~Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  // Null when the library has no such symbol.
  void* find(const char* symbol) const;

  // What the loader added to each address of the file.
  uintptr_t start() const;

  // From now on, the library's calls of signal() do nothing.
  void keepFromSettingSignals() const;

 private:
  void* handle_;
  std::shared_ptr<const Descriptor> file_;
};

}  // namespace offload::platform
