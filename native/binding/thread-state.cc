#include "binding/thread-state.h"

#include "binding/call.h"
#include "check/tickets.h"
#include "runtime/graphs.h"

namespace offload::binding {
namespace {

using States = std::map<threads::Id, std::unique_ptr<ThreadState>>;

constexpr std::chrono::milliseconds kPoll{10};
constexpr std::chrono::milliseconds kGrace{3000};

}  // namespace

ThreadState& ThreadState::attach(Napi::Env env, const Napi::Function& onCollected) {
  auto* states = env.GetInstanceData<States>();
  if (states == nullptr) {
    states = new States();
    env.SetInstanceData(states);
    // Unlike `finally`, this runs when a worker is terminated.
    env.AddCleanupHook([states] { states->clear(); });
  }
  auto state = std::make_unique<ThreadState>(Notifier::create(onCollected));
  state->collected()->keepAlive(env, false);
  const threads::Id id = state->id();
  return *((*states)[id] = std::move(state));
}

void ThreadState::detach(const Napi::Value& id) {
  id.Env().GetInstanceData<States>()->erase(toInt(id));
}

ThreadState& ThreadState::of(const Napi::Value& id) {
  return *id.Env().GetInstanceData<States>()->at(toInt(id));
}

ThreadState::~ThreadState() {
  if (!threads::processExiting()) {
    dropUnseenWork();
    graphs::releaseAllOf(id_, rings());
  }
  // This comes before any wait, so that other threads can take over this one's locks while its
  // transfers finish.
  threads::markEnded(id_);
  check::tickets::abandon(id_);
  // The thread may have died between publishing a command and waking the reader.
  for (const auto& [ring, open] : queues_) open.queue->ring().wakeReader();

  // The thread's memory is freed next, so its transfers must finish. But they may be queued behind
  // a kernel that never ends, so they are cancelled after a while.
  if (!waitForTransfers(threads::processExiting() ? kPoll : kGrace)) {
    for (const auto& [ring, open] : queues_) open.queue->cancelTransfers();
    while (!waitForTransfers(kGrace) && !threads::processExiting()) {
    }
  }
  for (const auto& [ring, open] : queues_) {
    open.notifier->close();
    open.queue->close();
  }
  collected_->close();
}

std::vector<Ring*> ThreadState::rings() const {
  std::vector<Ring*> all;
  all.reserve(queues_.size());
  for (const auto& [ring, open] : queues_) all.push_back(&open.queue->ring());
  return all;
}

void ThreadState::dropUnseenWork() {
  const auto unseen = std::make_shared<const UnseenWork>(rings());
  for (const auto& [ring, open] : queues_) open.queue->drop(unseen);
}

bool ThreadState::waitForTransfers(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (const auto& [ring, open] : queues_) {
    while (!open.queue->waitForTransfers(kPoll)) {
      if (std::chrono::steady_clock::now() > deadline) return false;
    }
  }
  return true;
}

}  // namespace offload::binding
