// A host for translated kernels that ends as a GPU does: with a number, and no word of the cause.
#include "cuda/ptx-runner.h"

#include <chrono>
#include <cstdio>
#include <cstring>

#include "cpu/faults.h"
#include "cpu/print.h"
#include "cpu/ptx-memory.h"
#include "cpu/ptx-print.h"
#include "cpu/ptx-trail.h"
#include "platform/traps.h"

namespace stand_in {
namespace {

namespace cpu = offload::cpu;
namespace platform = offload::platform;
namespace ptx = offload_abi::ptx;
using offload_abi::Word;

constexpr int kOutOfResources = 701;
constexpr int kAssert = 710;
constexpr int kLaunchFailed = 719;
constexpr int kGarbage = 0xa5;
constexpr unsigned kSharedAlignment = 256;

struct Run : ptx::Work {
  const ptx::Kernel* kernel;
  cpu::Scratch::Loan* scratch;
  int resultOnLeaving;
};

[[noreturn]] void leave(ptx::Work* work, int result) {
  static_cast<Run*>(work)->resultOnLeaving = result;
  platform::leaveTrapping();
}

void printAssertion(const ptx::Work& work, const ptx::Fault& fault) {
  const std::string_view file = cpu::readKernelText(fault.file);
  const std::string_view text = cpu::readKernelText(fault.text);
  const auto block = cpu::placeOf(work.trail.block, work.grid);
  const auto thread =
      cpu::placeOf(work.trail.firstThread + cpu::firstActiveLane(work.trail), work.block);
  std::fprintf(stderr, "%.*s:%u: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%.*s` failed.\n",
               static_cast<int>(file.size()), file.data(), fault.line, block.x, block.y, block.z,
               thread.x, thread.y, thread.z, static_cast<int>(text.size()), text.data());
}

[[noreturn]] void fail(ptx::Work* work, const ptx::Fault* fault) {
  if (fault->kind != ptx::Fault::Kind::Assertion) leave(work, kLaunchFailed);
  printAssertion(*work, *fault);
  leave(work, kAssert);
}

void* takeScratch(ptx::Work* work, Word bytes) {
  void* memory = static_cast<Run*>(work)->scratch->take(bytes);
  if (memory == nullptr) leave(work, kOutOfResources);
  return memory;
}

void release(void* block) {
  if (!cpu::freeForKernel(block)) platform::leaveTrapping();
}

Word nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

constexpr ptx::Host kHost{
    fail,
    [](ptx::Work* /*work*/) {},  // no other block runs meanwhile
    takeScratch,
    cpu::printPacked,
    [](Word bytes, Word alignment) { return cpu::allocateForKernel(bytes, alignment); },
    release,
    nanoseconds};

}  // namespace

int runPtxKernel(const ptx::Kernel& kernel, const Launch& launch, const char* arguments) {
  thread_local const cpu::SharedWindow window;
  thread_local cpu::Scratch scratch;
  cpu::Scratch::Loan loan(scratch);

  Run run{{}, &kernel, &loan, kLaunchFailed};
  run.grid = {launch.grid.x, launch.grid.y, launch.grid.z};
  run.block = {launch.block.x, launch.block.y, launch.block.z};
  run.arguments = arguments;
  run.shared = reinterpret_cast<char*>(window.start());
  run.dynamicShared =
      (ptx::kSharedWindow - launch.sharedBytes) / kSharedAlignment * kSharedAlignment;
  run.dynamicSharedBytes = launch.sharedBytes;
  run.blockCount = Word{launch.grid.x} * launch.grid.y * launch.grid.z;
  run.host = &kHost;
  std::memset(run.shared + ptx::kStaticShared, kGarbage, kernel.staticSharedBytes);
  std::memset(run.shared + run.dynamicShared, kGarbage, launch.sharedBytes);

  const auto body = [](void* self) {
    auto* run = static_cast<Run*>(self);
    run->kernel->run(run);
  };
  using Kind = platform::Trap::Kind;
  const Kind ending = platform::runTrapping(body, &run).kind;
  if (ending == Kind::None) return 0;
  if (ending == Kind::Left) return run.resultOnLeaving;
  return ending == Kind::BadAddress ? kBadAccess : kLaunchFailed;
}

}  // namespace stand_in
