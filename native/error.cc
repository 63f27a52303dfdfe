#include "error.h"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <new>

namespace offload {

const char* codeOf(Status status) {
  switch (status) {
    case Status::InvalidArgument:
      return "ERR_INVALID_ARGUMENT";
    case Status::NoDevice:
      return "ERR_NO_DEVICE";
    case Status::Unsupported:
      return "ERR_UNSUPPORTED";
    case Status::StaleHandle:
      return "ERR_STALE_HANDLE";
    case Status::OutOfMemory:
      return "ERR_OUT_OF_MEMORY";
    case Status::NoCompiler:
      return "ERR_NO_COMPILER";
    case Status::InvalidImage:
      return "ERR_INVALID_IMAGE";
    case Status::SymbolNotFound:
      return "ERR_SYMBOL_NOT_FOUND";
    case Status::KernelFault:
      return "ERR_KERNEL_FAULT";
    case Status::DeviceLost:
      return "ERR_DEVICE_LOST";
    case Status::Aborted:
      return "ABORT_ERR";
    case Status::Driver:
      break;
  }
  return "ERR_DRIVER";
}

std::string hexadecimal(uint64_t value) {
  std::array<char, 20> text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "0x%" PRIx64, value));
  return text.data();
}

Error currentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Status::OutOfMemory, "The process is out of host memory."};
  } catch (const std::exception& error) {
    return {Status::Driver, error.what()};
  }
}

}  // namespace offload
