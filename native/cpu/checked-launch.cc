#include "cpu/checked-launch.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/launch-check.h"
#include "check/launch-memory.h"
#include "check/verdict.h"
#include "cpu/heap.h"
#include "platform/system.h"

namespace offload::cpu {
namespace {

Error strictFailure(const check::Report& report, const std::optional<Error>& failure) {
  std::string text = "OFFLOAD_CHECK=strict fails this launch. ";
  const uint64_t count = report.findings.size() + report.omitted;
  text += count == 1 ? "It has one finding:\n"
                     : "It has " + std::to_string(count) + " findings. The first:\n";
  text += check::describeFinding(report.findings.front());
  if (failure) text += std::string("\nIt also failed: ") + failure->what();
  return {Status::KernelFault, text};
}

}  // namespace

void launchChecked(Kernel& kernel, Launch launch, check::Ticket* ticket, bool knowsAllocations) {
  const Code& code = kernel.code();
  const check::Terms terms =
      ticket != nullptr
          ? ticket->terms()
          : check::Terms{
                code.traits().name, {}, check::allocations::tick(), platform::physicalMemory() / 2};
  check::LaunchMemory memory(
      terms.arguments, terms.time,
      knowsAllocations ? Heap::instance().ranges() : std::vector<check::LaunchMemory::Range>());
  check::LaunchCheck launchCheck({terms.kernel, toIndex(launch.grid), toIndex(launch.block),
                                  [&code](uint32_t site) { return code.placeOfSite(site); }},
                                 memory, terms.mostShadowBytes);
  launch.check = &launchCheck;
  std::optional<Error> failure;
  try {
    kernel.launch(launch);
  } catch (const std::exception&) {
    failure = currentError();
  }
  if (ticket != nullptr) {
    check::Report report = launchCheck.report();
    if (terms.isStrict && !report.findings.empty()) {
      check::failProcess();
      failure = strictFailure(report, failure);
    }
    ticket->deliver(std::move(report));
  }
  if (failure) throw Error(*failure);
}

}  // namespace offload::cpu
