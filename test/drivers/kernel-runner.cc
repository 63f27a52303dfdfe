#include "kernel-runner.h"

#include <ucontext.h>

#include <csetjmp>
#include <csignal>
#include <memory>
#include <optional>

namespace stand_in {
namespace {

constexpr size_t kStackBytes = 64 << 10;

struct Fiber {
  ucontext_t context;
  Thread thread;
  std::optional<Group> waitingFor;
  bool done;
};

class Runner;
// Initial-exec, so that the signal handler's read allocates nothing.
thread_local Runner* running __attribute__((tls_model("initial-exec"))) = nullptr;

class Runner {
 public:
  explicit Runner(const Launch& launch)
      : launch_(launch),
        shared_(launch.sharedBytes + 1, static_cast<char>(0xa5)),
        fibers_(size_t{launch.block.x} * launch.block.y * launch.block.z),
        warpSlots_(fibers_.size() + launch.warpSize),
        stacks_(launch.hasBarriers ? new char[fibers_.size() * kStackBytes] : nullptr) {
    for (const auto& argument : launch.arguments) {
      arguments_.push_back(const_cast<std::max_align_t*>(argument.data()));
    }
    const uint3& size = launch.block;
    for (unsigned i = 0; i < fibers_.size(); i++) {
      const uint3 index{i % size.x, i / size.x % size.y, i / size.x / size.y};
      auto* slots = &warpSlots_[i - i % launch.warpSize];
      fibers_[i].thread = {index, {}, size, launch.grid, shared_.data(), slots, meet, fault};
    }
    running = this;
  }
  ~Runner() { running = nullptr; }
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  int run() {
    if (const int result = sigsetjmp(exit_, 1)) return result;  // NOLINT(cert-err52-cpp)
    for (unsigned z = 0; z < launch_.grid.z; z++) {
      for (unsigned y = 0; y < launch_.grid.y; y++) {
        for (unsigned x = 0; x < launch_.grid.x; x++) runBlock({x, y, z});
      }
    }
    return 0;
  }

  static void fault(int result) { siglongjmp(running->exit_, result); }  // NOLINT(cert-err52-cpp)

 private:
  [[gnu::noinline]] void runBlock(const uint3& block) {
    char* stack = stacks_.get();
    for (Fiber& fiber : fibers_) {
      fiber.thread.block = block;
      if (stack == nullptr) {
        launch_.entry->run(&fiber.thread, arguments_.data());
        continue;
      }
      getcontext(&fiber.context);
      fiber.context.uc_stack = {stack, 0, kStackBytes};
      fiber.context.uc_link = &scheduler_;
      makecontext(&fiber.context, runFiber, 0);
      fiber.waitingFor.reset();
      fiber.done = false;
      stack += kStackBytes;
    }
    if (stack == nullptr) return;
    // Threads at a warp's barrier go first, since the block's barrier waits for them too.
    resume(std::nullopt);
    while (resume(Group::Warp) || resume(Group::Block)) continue;
  }

  bool resume(std::optional<Group> group) {
    bool any = false;
    for (Fiber& fiber : fibers_) {
      if (fiber.done || fiber.waitingFor != group) continue;
      any = true;
      current_ = &fiber;
      swapcontext(&scheduler_, &fiber.context);
    }
    return any;
  }

  static void runFiber() {
    running->launch_.entry->run(&running->current_->thread, running->arguments_.data());
    running->current_->done = true;
  }

  static void meet(Group group) {
    running->current_->waitingFor = group;
    swapcontext(&running->current_->context, &running->scheduler_);
  }

  const Launch& launch_;
  std::vector<void*> arguments_;
  std::vector<char> shared_;
  std::vector<Fiber> fibers_;
  std::vector<unsigned long long> warpSlots_;
  std::unique_ptr<char[]> stacks_;
  Fiber* current_ = nullptr;
  ucontext_t scheduler_{};
  sigjmp_buf exit_{};
};

struct sigaction previousAction;
bool (*explainFault)(uintptr_t address);

void onFault(int signal, siginfo_t* info, void* context) {
  if (running != nullptr) Runner::fault(kBadAccess);
  if (!explainFault(reinterpret_cast<uintptr_t>(info->si_addr)) &&
      (previousAction.sa_flags & SA_SIGINFO) != 0) {
    return previousAction.sa_sigaction(signal, info, context);
  }
  std::signal(signal, SIG_DFL);  // the access is tried again, and ends the process
}

}  // namespace

int runKernel(const Launch& launch) { return Runner(launch).run(); }

void catchFaults(bool (*explain)(uintptr_t address)) {
  [[maybe_unused]] static const int installed = [&] {
    explainFault = explain;
    struct sigaction action {};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    return sigaction(SIGSEGV, &action, &previousAction);
  }();
}

}  // namespace stand_in
