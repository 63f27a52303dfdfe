#include "check/launch-check.h"

#include <map>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include "check/hooks.h"
#include "error.h"

namespace offload::check {

struct LaunchCheck::State {
  State(Subject subject, GlobalMemory& memory, uint64_t mostShadowBytes)
      : subject(std::move(subject)), common(memory, mostShadowBytes) {}

  // Shared memory has other addresses on each OS thread, so each keeps to its own hooks.
  Hooks& hooksOfThisThread() {
    const std::lock_guard lock(mutex);
    const auto& [x, y, z] = subject.block;
    return hooks.try_emplace(std::this_thread::get_id(), common, x * y * z).first->second;
  }

  Subject subject;
  Common common;
  std::mutex mutex;
  std::map<std::thread::id, Hooks> hooks;
};

LaunchCheck::LaunchCheck(Subject subject, GlobalMemory& memory, uint64_t mostShadowBytes) {
  const auto& [x, y, z] = subject.grid;
  if (uint64_t{x} * y * z > uint64_t{1} << 32) {
    throw Error(Status::Unsupported,
                "Kernel " + subject.kernel +
                    " has more than 2^32 blocks, which OFFLOAD_CHECK cannot follow. Launch fewer.");
  }
  state_ = std::make_unique<State>(std::move(subject), memory, mostShadowBytes);
}

LaunchCheck::~LaunchCheck() = default;

void LaunchCheck::runBlocks(uint64_t first, uint64_t count, const DynamicShared& dynamicShared,
                            const RunBlock& runBlock) {
  try {
    Hooks& hooks = state_->hooksOfThisThread();
    hooks.declareDynamic(dynamicShared);
    for (uint64_t block = first; block < first + count; block++) hooks.run(block, runBlock);
  } catch (const std::bad_alloc&) {
    const Budget& budget = state_->common.budget;
    const std::string limit = std::to_string(budget.limit());
    throw Error(Status::OutOfMemory,
                "Checking kernel " + state_->subject.kernel + " needs more shadow memory than " +
                    (budget.isSpent() ? "its limit of " + limit +
                                            " bytes. Give it smaller arrays, or raise "
                                            "OFFLOAD_CHECK_MEMORY."
                                      : "the system would give. Give it smaller arrays."));
  }
}

Report LaunchCheck::report() const { return state_->common.violations.report(state_->subject); }

}  // namespace offload::check
