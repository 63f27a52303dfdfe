#pragma once

#include <string>

namespace stand_in {

struct BadImage {
  int result;
  std::string log;
};

struct Unwrapped {
  bool isPtx;  // or else a host library, from the stand-in NVRTC
  std::string bytes;
};

// The code inside a cubin, PTX or fatbin. Like the driver, it is given no length. Throws BadImage.
Unwrapped unwrapImage(const char* image, unsigned sm);

}  // namespace stand_in
