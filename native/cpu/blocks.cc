#include "cpu/blocks.h"

#include <optional>
#include <string>

#include "check/launch-check.h"
#include "cpu/faults.h"
#include "cpu/print.h"
#include "cpu/scheduler.h"
#include "platform/pages.h"
#include "platform/traps.h"

namespace offload::cpu {
namespace {

using offload_abi::Fault;
using offload_abi::Fiber;
using offload_abi::Index;
using offload_abi::Work;
using platform::Trap;

// One call of a kernel's entry point for a range of blocks, and how it ended.
struct BlockRun : Work {
  const offload_abi::Kernel* kernel;
  Scheduler* scheduler;
  const std::atomic<bool>* abandoned;
  const LineTable* lines;
  platform::Backtrace* backtrace;  // null if there are no lines
  std::optional<Fault> fault;
  std::optional<Scheduler::Deadlock> deadlock;

  static BlockRun& of(Work* work) { return *static_cast<BlockRun*>(work); }

  Trap execute() {
    const auto body = [](void* self) {
      auto* run = static_cast<BlockRun*>(self);
      run->kernel->run(run);
    };
    return platform::runTrapping(body, this, backtrace);
  }
};

[[noreturn]] void fail(Work* work, const Fault* fault) {
  if (fault != nullptr) BlockRun::of(work).fault = *fault;
  platform::leaveTrapping();
}

Fiber* startFibers(Work* work, void (*entry)(), bool portable) {
  return BlockRun::of(work).scheduler->start(work->block, entry, portable);
}

Fiber* nextFibers(Work* work) {
  BlockRun& run = BlockRun::of(work);
  // Another block has failed. This one stops, since its threads may be waiting for that block.
  if (run.abandoned != nullptr && run.abandoned->load(std::memory_order_relaxed)) {
    platform::leaveTrapping();
  }
  if (Fiber* first = run.scheduler->next()) return first;
  run.deadlock = run.scheduler->deadlock();
  if (!run.deadlock) return nullptr;
  if (run.backtrace == nullptr) platform::leaveTrapping();
  // The waiting thread fails on its own stack, which says where it was.
  run.isDeadlocked = true;
  return run.deadlock->fiber;
}

void switchPortably(Fiber* from, Fiber* to) {
  platform::Contexts::switchTo(from->instruction, to->instruction);
}

constexpr offload_abi::Host kHost{fail, print, startFibers, nextFibers, switchPortably};

// A block's dynamic shared memory ends here, so that using more than was asked for is a fault.
std::byte* endOfSharedMemory() {
  thread_local const platform::GuardedPages pages(kMaxSharedBytes);
  return pages.end();
}

// The window takes in the addresses on both sides that fault.
check::DynamicShared dynamicSharedOf(const BlockRun& run, const Launch& launch) {
  constexpr size_t kGuardBytes = platform::GuardedPages::kGuardBytes;
  const auto end = reinterpret_cast<uintptr_t>(endOfSharedMemory());
  return {end - kMaxSharedBytes - kGuardBytes, end + kGuardBytes,
          reinterpret_cast<uintptr_t>(run.dynamicShared), launch.sharedBytes};
}

std::string describe(const Fault& fault) {
  if (fault.unsupported) {
    return std::string("it uses ") + fault.reason + ", which the CPU device cannot run";
  }
  if (fault.expression == nullptr) return fault.reason;
  return describeAssertion(fault.expression, fault.file, fault.line);
}

std::string describe(const Scheduler::Deadlock& deadlock) {
  const bool isMember = (deadlock.mask >> deadlock.lane & 1) != 0;
  return isMember ? describeWarpDeadlock(deadlock.mask)
                  : describeOmittedLane(deadlock.lane, deadlock.mask);
}

std::string describe(const Trap& trap, const Launch& launch) {
  const uintptr_t pastShared = trap.address - reinterpret_cast<uintptr_t>(endOfSharedMemory());
  const bool isOverrun =
      trap.kind == Trap::Kind::BadAddress && pastShared < platform::GuardedPages::kGuardBytes;
  return isOverrun ? describeSharedOverrun(launch.sharedBytes) : describeTrap(trap);
}

// Vectorised code cannot say which thread it was running, so the block is run again one thread at a
// time.
std::optional<Index> findFailingThread(BlockRun run) {
  if (run.kernel->currentThread != nullptr) return run.kernel->currentThread();
  run.firstBlock = run.currentBlock;
  run.blockCount = 1;
  const Index& size = run.block;
  for (unsigned number = 0; number < size.x * size.y * size.z; number++) {
    const Index thread = run.firstThread = placeOf(number, size);
    run.endThread = {thread.x + 1, thread.y + 1, thread.z + 1};
    if (run.execute().kind != Trap::Kind::None) return thread;
  }
  return std::nullopt;
}

Error failure(const BlockRun& run, const std::optional<Index>& thread, const std::string& why) {
  const bool unsupported = run.fault && run.fault->unsupported;
  const bool namesItsLine = run.fault && run.fault->expression != nullptr;
  const std::string place =
      run.backtrace == nullptr || namesItsLine ? "" : run.lines->placeOf(*run.backtrace);
  return {unsupported ? Status::Unsupported : Status::KernelFault,
          describeFailure(run.kernel->name, placeOf(run.currentBlock, run.grid), thread, why) +
              describePlace(place)};
}

// Runs the blocks, and throws if one fails.
void finish(BlockRun& run, const Launch& launch) {
  const Trap trap = run.execute();
  if (run.fault) throw failure(run, run.fault->thread, describe(*run.fault));
  if (run.deadlock) {
    throw failure(run, run.deadlock->thread, describe(*run.deadlock));
  }
  if (trap.kind == Trap::Kind::None || trap.kind == Trap::Kind::Left) return;
  throw failure(run, findFailingThread(run), describe(trap, launch));
}

class CxxCode : public Code {
 public:
  CxxCode(const offload_abi::Kernel& kernel, bool isChecked, const LineTable& lines)
      : Code({kernel.name,
              kernel.staticSharedBytes,
              kernel.launchBound,
              kernel.argumentBytes,
              {},
              isChecked}),
        kernel_(kernel),
        lines_(lines) {}

  void runBlocks(const Launch& launch, uint64_t first, uint64_t count,
                 const std::atomic<bool>* abandoned) const override;
  // A site is the offset that a hook returns to, which is just past its call.
  std::string placeOfSite(uint32_t site) const override { return lines_.placeOf(site - 1); }

 private:
  const offload_abi::Kernel& kernel_;
  const LineTable& lines_;
};

void CxxCode::runBlocks(const Launch& launch, uint64_t first, uint64_t count,
                        const std::atomic<bool>* abandoned) const {
  Scheduler::Lease scheduler;
  if (kernel_.usesFibers) {
    scheduler = Scheduler::lease(launch.block[0] * launch.block[1] * launch.block[2]);
  }
  BlockRun run{};
  run.grid = toIndex(launch.grid);
  run.block = run.endThread = toIndex(launch.block);
  run.arguments = launch.arguments;
  run.dynamicShared = endOfSharedMemory() - roomForDynamicShared(launch);
  run.currentBlock = run.firstBlock = first;
  run.blockCount = count;
  run.host = &kHost;
  run.kernel = &kernel_;
  run.scheduler = scheduler.get();
  run.abandoned = abandoned;
  run.lines = &lines_;
  platform::Backtrace backtrace;
  run.backtrace = lines_.isEmpty() ? nullptr : &backtrace;

  if (launch.check == nullptr) {
    finish(run, launch);
    return;
  }
  run.blockCount = 1;
  const auto runBlock = [&](offload_abi::check::Checker& checker, uint64_t block) {
    if (abandoned != nullptr && abandoned->load(std::memory_order_relaxed)) return;
    run.checker = &checker;
    run.currentBlock = run.firstBlock = block;
    finish(run, launch);
  };
  launch.check->runBlocks(first, count, dynamicSharedOf(run, launch), runBlock);
}

// For a module whose thread-local variables are emulated. It is a class of its own because even an
// empty loan slows a replay of small launches by 4%.
class EmulatingCode final : public CxxCode {
 public:
  EmulatingCode(const offload_abi::Kernel& kernel, bool isChecked, const LineTable& lines,
                ThreadLocals& threadLocals)
      : CxxCode(kernel, isChecked, lines), threadLocals_(threadLocals) {}

  void runBlocks(const Launch& launch, uint64_t first, uint64_t count,
                 const std::atomic<bool>* abandoned) const override {
    const ThreadLocals::Loan loan(threadLocals_);
    CxxCode::runBlocks(launch, first, count, abandoned);
  }

 private:
  ThreadLocals& threadLocals_;
};

}  // namespace

std::unique_ptr<Code> makeCode(const offload_abi::Kernel& kernel, bool isChecked,
                               const LineTable& lines, ThreadLocals& threadLocals) {
  if (!threadLocals.areEmulated()) return std::make_unique<CxxCode>(kernel, isChecked, lines);
  return std::make_unique<EmulatingCode>(kernel, isChecked, lines, threadLocals);
}

}  // namespace offload::cpu
