#include "cpu/ptx-blocks.h"

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "check/launch-check.h"
#include "cpu/faults.h"
#include "cpu/print.h"
#include "cpu/ptx-memory.h"
#include "cpu/ptx-print.h"
#include "cpu/ptx-trail.h"
#include "platform/traps.h"

namespace offload::cpu {
namespace {

namespace ptx = offload_abi::ptx;
using offload_abi::Word;
using platform::Trap;

static_assert(ptx::kStaticShared + kMaxSharedBytes <= ptx::kSharedWindow);
static_assert(ptx::kCheckedStaticEnd + kMaxSharedBytes <= ptx::kSharedWindow);
static_assert(ptx::kCheckedMargin <= platform::GuardedPages::kGuardBytes);

class PtxRun;

// What a thread keeps from one run to the next.
struct PtxThread {
  SharedWindow window;
  Scratch scratch;
  PtxRun* run = nullptr;

  static PtxThread& current() {
    thread_local PtxThread thread;
    return thread;
  }
};

// One call of a kernel's entry point for a range of blocks, and how it ended. The module's calls
// come between its own frames, so they never throw, and hold nothing when they leave the kernel.
class PtxRun : ptx::Work {
 public:
  PtxRun(const ptx::Kernel& kernel, const Launch& launch, const std::atomic<bool>* abandoned)
      : Work{}, kernel_(kernel), abandoned_(abandoned) {
    grid = toIndex(launch.grid);
    block = toIndex(launch.block);
    arguments = reinterpret_cast<const char*>(launch.arguments);
    shared = reinterpret_cast<char*>(thread_.window.start());
    dynamicShared = ptx::kSharedWindow - roomForDynamicShared(launch);
    dynamicSharedBytes = launch.sharedBytes;
    host = &kServices;
    thread_.run = this;
  }
  ~PtxRun() { thread_.run = nullptr; }
  PtxRun(const PtxRun&) = delete;
  PtxRun& operator=(const PtxRun&) = delete;

  void execute(uint64_t first, uint64_t count) {
    trail.block = firstBlock = first;
    blockCount = count;
    const auto body = [](void* self) {
      auto* run = static_cast<PtxRun*>(self);
      run->kernel_.run(run);
    };
    const Trap trap = platform::runTrapping(body, this);
    if (fault_) throw failure(firstActiveLane(trail), describeFault(*fault_));
    if (refusedScratch_) throw lackOfScratch(*refusedScratch_);
    if (trap.kind == Trap::Kind::None || trap.kind == Trap::Kind::Left) return;
    if (trap.kind != Trap::Kind::BadAddress)
      throw failure(firstActiveLane(trail), describeTrap(trap));
    const Culprit culprit = findCulprit(trail, kernel_.sites[trail.site], trap.address);
    throw failure(culprit.lane, describeAddress(culprit.address));
  }

  void executeChecked(check::LaunchCheck& check, uint64_t first, uint64_t count) {
    const auto window = reinterpret_cast<uintptr_t>(shared);
    const check::DynamicShared dynamic{window + ptx::kCheckedStaticEnd,
                                       window + ptx::kSharedWindow + ptx::kCheckedMargin,
                                       window + dynamicShared, dynamicSharedBytes};
    const auto runBlock = [this](offload_abi::check::Checker& own, uint64_t number) {
      checker = &own;
      if (!isAbandoned()) execute(number, 1);
    };
    check.runBlocks(first, count, dynamic, runBlock);
  }

 private:
  bool isAbandoned() const {
    return abandoned_ != nullptr && abandoned_->load(std::memory_order_relaxed);
  }

  static PtxRun& of(Work* work) { return *static_cast<PtxRun*>(work); }

  [[noreturn]] static void fail(Work* work, const ptx::Fault* fault) {
    PtxRun& run = of(work);
    // An assertion's pointers are the kernel's own, so they are tried while a signal is a fault.
    run.text_ = readKernelText(fault->text);
    if (fault->kind == ptx::Fault::Kind::Assertion) run.file_ = readKernelText(fault->file);
    run.fault_ = *fault;
    platform::leaveTrapping();
  }

  static void stopIfAbandoned(Work* work) {
    if (of(work).isAbandoned()) platform::leaveTrapping();
  }

  static void* takeScratch(Work* work, Word bytes) {
    if (std::byte* memory = of(work).scratch_.take(bytes)) return memory;
    of(work).refusedScratch_ = bytes;
    platform::leaveTrapping();
  }

  static void* allocate(Word bytes, Word alignment) { return allocateForKernel(bytes, alignment); }

  static void release(void* memory) {
    if (freeForKernel(memory)) return;
    const char* why = "it freed an address that malloc did not return, or that was already freed";
    const ptx::Fault fault{ptx::Fault::Kind::Reason, why, nullptr, 0, 0};
    fail(PtxThread::current().run, &fault);
  }

  static Word nanoseconds() {
    const auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::nanoseconds>(time).count();
  }

  static constexpr ptx::Host kServices{fail,     stopIfAbandoned, takeScratch, printPacked,
                                       allocate, release,         nanoseconds};

  std::string describeFault(const ptx::Fault& fault) const {
    using Kind = ptx::Fault::Kind;
    if (fault.kind == Kind::Reason) return std::string(text_);
    if (fault.kind == Kind::Assertion) return describeAssertion(text_, file_, fault.line);
    if (fault.kind == Kind::NotAMember) {
      const unsigned number = trail.firstThread + firstActiveLane(trail);
      return describeOmittedLane(number % offload_abi::kWarpSize, fault.mask);
    }
    if (fault.mask != 0) return describeWarpDeadlock(fault.mask);
    return "it waits at a barrier that can never be met, since too few threads will arrive";
  }

  std::string describeAddress(uintptr_t address) const {
    const std::optional<int64_t> offset = thread_.window.offsetOf(address);
    if (!offset) return describeTrap({Trap::Kind::BadAddress, address});
    const auto pastWindow = static_cast<uint64_t>(*offset - ptx::kSharedWindow);
    if (pastWindow < platform::GuardedPages::kGuardBytes) {
      return describeSharedOverrun(dynamicSharedBytes);
    }
    return "it used the invalid shared address " + hexadecimal(static_cast<uint32_t>(*offset));
  }

  Error failure(unsigned lane, const std::string& why) const {
    std::string message = describeFailure(kernel_.name, placeOf(trail.block, grid),
                                          placeOf(trail.firstThread + lane, block), why);
    const std::string place = kernel_.sites[trail.site].place;
    const bool namesItsLine = fault_ && fault_->kind == ptx::Fault::Kind::Assertion;
    if (!namesItsLine) message += describePlace(place);
    return {Status::KernelFault, message};
  }

  Error lackOfScratch(uint64_t bytes) const {
    return {Status::OutOfMemory,
            "The system refused " + std::to_string(bytes) +
                " bytes for the registers and local memory of a block of kernel " + kernel_.name +
                ". Use a smaller block, or raise the limit on address space (ulimit -v)."};
  }

  const ptx::Kernel& kernel_;
  const std::atomic<bool>* abandoned_;
  PtxThread& thread_ = PtxThread::current();
  Scratch::Loan scratch_{thread_.scratch};
  std::optional<ptx::Fault> fault_;
  std::string_view text_;
  std::string_view file_;
  std::optional<uint64_t> refusedScratch_;
};

class PtxCode final : public Code {
 public:
  PtxCode(const ptx::Kernel& kernel, bool isChecked)
      : Code({kernel.name,
              kernel.staticSharedBytes,
              kernel.launchBound,
              kernel.argumentBytes,
              {kernel.requiredBlock.x, kernel.requiredBlock.y, kernel.requiredBlock.z},
              isChecked}),
        kernel_(kernel) {}

  void runBlocks(const Launch& launch, uint64_t first, uint64_t count,
                 const std::atomic<bool>* abandoned) const override {
    PtxRun run(kernel_, launch, abandoned);
    if (launch.check != nullptr) {
      run.executeChecked(*launch.check, first, count);
    } else {
      run.execute(first, count);
    }
  }

  std::string placeOfSite(uint32_t site) const override { return kernel_.sites[site].place; }

 private:
  const ptx::Kernel& kernel_;
};

}  // namespace

std::unique_ptr<Code> makeCode(const ptx::Kernel& kernel, bool isChecked) {
  return std::make_unique<PtxCode>(kernel, isChecked);
}

}  // namespace offload::cpu
