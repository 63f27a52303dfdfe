#include "cpu/checked-launch.h"

#include <exception>
#include <limits>

#include "check/launch-check.h"
#include "platform/system.h"

namespace offload::cpu {
namespace {

class AnyMemory final : public check::GlobalMemory {
 public:
  check::Extent find(uintptr_t /*address*/) override {
    return {0, std::numeric_limits<uintptr_t>::max()};
  }
};

}  // namespace

void launchChecked(Kernel& kernel, Launch launch, check::Ticket* ticket) {
  const Code& code = kernel.code();
  AnyMemory memory;
  check::LaunchCheck launchCheck(
      {ticket != nullptr ? ticket->terms().kernel : code.traits().name, toIndex(launch.grid),
       toIndex(launch.block), [&code](uint32_t site) { return code.placeOfSite(site); }},
      memory, ticket != nullptr ? ticket->terms().mostShadowBytes : platform::physicalMemory() / 2);
  launch.check = &launchCheck;
  std::exception_ptr failure;
  try {
    kernel.launch(launch);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (ticket != nullptr) ticket->deliver(launchCheck.report());
  if (failure) std::rethrow_exception(failure);
}

}  // namespace offload::cpu
