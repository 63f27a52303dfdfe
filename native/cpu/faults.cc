#include "cpu/faults.h"

#include "error.h"

namespace offload::cpu {

offload_abi::Index placeOf(uint64_t number, const offload_abi::Index& size) {
  const uint64_t row = number / size.x;
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(row % size.y),
          static_cast<unsigned>(row / size.y)};
}

std::string describeIndex(const offload_abi::Index& index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " +
         std::to_string(index.z) + ")";
}

std::string describeFailure(const char* kernel, const offload_abi::Index& block,
                            const std::optional<offload_abi::Index>& thread,
                            const std::string& why) {
  return std::string("Kernel ") + kernel + " failed in block " + describeIndex(block) +
         (thread ? ", thread " + describeIndex(*thread) : "") + ": " + why + ".";
}

std::string describePlace(const std::string& place) {
  return place.empty() ? "" : " It was at " + place + ".";
}

std::string describeTrap(const platform::Trap& trap) {
  using Kind = platform::Trap::Kind;
  if (trap.kind == Kind::StackOverflow) return "its stack overflowed";
  if (trap.kind == Kind::Arithmetic) return "an arithmetic instruction trapped";
  if (trap.kind == Kind::BadInstruction) {
    return "it reached code whose behaviour is undefined, such as the use of a null pointer";
  }
  if (trap.address == 0) return "it used a null, misaligned or invalid address";
  return "it used the invalid address " + hexadecimal(trap.address);
}

std::string describeSharedOverrun(uint32_t sharedBytes) {
  return "it used more dynamic shared memory than the launch's sharedBytes, which is " +
         std::to_string(sharedBytes);
}

std::string describeAssertion(std::string_view expression, std::string_view file, unsigned line) {
  return "an assertion failed at " + std::string(file) + ":" + std::to_string(line) + ": " +
         std::string(expression);
}

std::string describeOmittedLane(unsigned lane, uint32_t mask) {
  return "it is lane " + std::to_string(lane) +
         " of its warp, but called a warp function with the mask " + hexadecimal(mask) +
         ", which omits it";
}

std::string describeWarpDeadlock(uint32_t mask) {
  return "it waits for the lanes " + hexadecimal(mask) +
         " of its warp at a barrier that can never be met, since some of them wait elsewhere";
}

}  // namespace offload::cpu
