#pragma once

#include <string>

namespace stand_in {

struct BadImage {
  int result;
  std::string log;
};

// The host library inside a cubin, PTX or fatbin of the stand-in NVRTC's. Like the driver, it is
// given no length. Throws BadImage.
std::string unwrapImage(const char* image, unsigned sm);

}  // namespace stand_in
