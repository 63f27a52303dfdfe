#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace offload {

// The failures that native code can tell apart. JavaScript sees them as OffloadError codes.
enum class Status : uint8_t {
  InvalidArgument = 1,
  NoDevice,
  Unsupported,
  StaleHandle,
  OutOfMemory,
  NoCompiler,
  InvalidImage,
  SymbolNotFound,
  KernelFault,
  DeviceLost,
  Driver,
  Aborted,
};

class Error : public std::runtime_error {
 public:
  // `fatal` says that the device is lost to this process, as after a fault on a GPU.
  Error(Status status, const std::string& message, bool fatal = false)
      : std::runtime_error(message), status_(status), fatal_(fatal) {}

  Status status() const { return status_; }
  bool fatal() const { return fatal_; }

 private:
  Status status_;
  bool fatal_;
};

// The OffloadError code for a status.
const char* codeOf(Status status);

// Formats a number for a message, such as "0x1f".
std::string hexadecimal(uint64_t value);

// The exception being handled, as an Error. Call it only inside a catch block.
Error currentError();

}  // namespace offload
