#include "cuda/gpu.h"

#include <cstdlib>

namespace stand_in {
namespace {

std::condition_variable& unlocked = *new std::condition_variable();

Result guarded(const Step& step, const std::function<void(Lock&)>& body) {
  Lock lock = lockAll();
  Result result = step.begin(lock);
  try {
    if (result == kSuccess) body(lock);
  } catch (const Refusal& refusal) {
    result = refusal.result;
  }
  Gpu* current = contextStack().back();
  if (isSticky(result) && current != nullptr && current->fault == kSuccess) current->fault = result;
  step.end(lock);
  return result;
}

Result withContext(const char* name, Step::CleansUp cleansUp, const Body& body) {
  Gpu* gpu = contextStack().back();
  return guarded(Step(name, gpu == nullptr ? -1 : gpu->ordinal, cleansUp), [&](Lock& lock) {
    if (gpu == nullptr) refuse(kInvalidContext, "wrong context: this thread has none");
    unlocked.wait(lock, [&] { return !gpu->isLocked; });
    if (gpu->retained == 0) refuse(kInvalidContext, "dead handle: the context was released");
    if (gpu->fault == kSuccess || cleansUp == Step::CleansUp::Yes) body({lock, *gpu});
    require(gpu->fault == kSuccess, gpu->fault);
  });
}

}  // namespace

std::array<Gpu, 2>& gpus() {
  static std::array<Gpu, 2> all{{{0, 80}, {1, 90}}};
  return all;
}

uint64_t totalMemory() { return static_cast<uint64_t>(fromEnvironment("STAND_IN_GIB", 4)) << 30; }

bool isSticky(Result result) {
  return result == kIllegalAddress || result == 702 || result == 710 ||
         (result >= 714 && result <= 719);
}

int fromEnvironment(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : static_cast<int>(std::strtol(text, nullptr, 10));
}

void Object::destroy() {
  if (executables > 0) violation(std::string(kind) + " went before an executable that uses it");
  alive = false;
}

ContextLock::ContextLock(const Call& call) : gpu_(call.gpu) { gpu_.isLocked = true; }

ContextLock::~ContextLock() {
  gpu_.isLocked = false;
  unlocked.notify_all();
}

std::vector<Gpu*>& contextStack() {
  static thread_local std::vector<Gpu*> stack{nullptr};
  return stack;
}

uintptr_t Call::addObject(std::shared_ptr<Object> object) {
  static uintptr_t last = kFirstHandle;
  lasting<Objects>()[++last] = std::move(object);
  return last;
}

std::shared_ptr<Object> Call::findObject(const void* handle, const std::string& kind) const {
  if (handle == nullptr) refuse(kInvalidHandle, "the null " + kind + " was used");
  const auto found = lasting<Objects>().find(reinterpret_cast<uintptr_t>(handle));
  if (found == lasting<Objects>().end() || found->second->kind != kind) {
    refuse(kInvalidHandle, "dead handle: no such " + kind);
  }
  if (&found->second->gpu != &gpu) {
    refuse(kInvalidHandle, "wrong context: the " + kind + " belongs to the other GPU");
  }
  return found->second;
}

Result inContext(const char* name, const Body& body) {
  return withContext(name, Step::CleansUp::No, body);
}

Result cleaningUp(const char* name, const Body& body) {
  return withContext(name, Step::CleansUp::Yes, body);
}

Result withoutContext(const Step& step, const std::function<void()>& body) {
  return guarded(step, [&](Lock& /*lock*/) { body(); });
}

}  // namespace stand_in
