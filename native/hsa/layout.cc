#include "hsa/layout.h"

#include <algorithm>
#include <sstream>

namespace offload::hsa {
namespace {

void require(bool holds) {
  if (!holds) throw Error(Status::InvalidImage, "The image's table of kernels is damaged.");
}

uint32_t readNumber(std::istream& table) {
  uint32_t number = 0;
  require(static_cast<bool>(table >> number));
  return number;
}

KernelLayout readKernel(std::istream& table) {
  KernelLayout kernel;
  kernel.argumentBytes = readNumber(table);
  kernel.maxThreadsPerBlock = readNumber(table);
  kernel.hasDynamicStack = readNumber(table) != 0;
  const auto readPlace = [&] {
    const ParameterLayout place{readNumber(table), readNumber(table)};
    require(uint64_t{place.offset} + place.size <= kernel.argumentBytes);
    return place;
  };
  for (uint32_t left = readNumber(table); left > 0; left--) {
    kernel.parameters.push_back(readPlace());
  }
  for (uint32_t left = readNumber(table); left > 0; left--) {
    const uint32_t kind = readNumber(table);
    const ParameterLayout place = readPlace();
    require(kind < static_cast<uint32_t>(Hidden::Count) && place.size <= sizeof(uint64_t));
    kernel.hidden.push_back({static_cast<Hidden>(kind), place});
  }
  return kernel;
}

}  // namespace

Image readImage(const std::vector<std::byte>& bytes) {
  const auto end = std::find(bytes.begin(), bytes.end(), std::byte{0});
  require(end != bytes.end());
  std::istringstream table(reinterpret_cast<const char*>(bytes.data()));
  Image image{{}, {end + 1, bytes.end()}};
  for (uint32_t left = readNumber(table); left > 0; left--) {
    std::string symbol;
    table >> symbol;
    image.kernels[symbol] = readKernel(table);
  }
  return image;
}

}  // namespace offload::hsa
