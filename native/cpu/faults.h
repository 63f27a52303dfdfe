// The words in which both engines report a kernel's fault.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "../prelude/abi.h"
#include "platform/traps.h"

namespace offload::cpu {

// Blocks and threads are numbered along x, then y, then z.
offload_abi::Index placeOf(uint64_t number, const offload_abi::Index& size);

std::string describeIndex(const offload_abi::Index& index);

// The whole sentence. `why` is a clause such as those below.
std::string describeFailure(const char* kernel, const offload_abi::Index& block,
                            const std::optional<offload_abi::Index>& thread,
                            const std::string& why);

// The sentence that follows it, with a space before. Empty if the place is.
std::string describePlace(const std::string& place);

std::string describeTrap(const platform::Trap& trap);
std::string describeSharedOverrun(uint32_t sharedBytes);
std::string describeAssertion(std::string_view expression, std::string_view file, unsigned line);
std::string describeOmittedLane(unsigned lane, uint32_t mask);
std::string describeWarpDeadlock(uint32_t mask);

}  // namespace offload::cpu
