#include "runtime/janitor.h"

#include <chrono>
#include <iterator>
#include <memory>
#include <utility>

#include "platform/thread.h"

namespace offload {

void Janitor::schedule(std::vector<Event> after, std::function<void()> action) {
  add({std::move(after), std::move(action), false});
}

std::shared_future<void> Janitor::settled() {
  auto promise = std::make_shared<std::promise<void>>();
  std::shared_future<void> future = promise->get_future();
  add({{}, [promise] { promise->set_value(); }, true});
  return future;
}

void Janitor::add(Chore chore) {
  const std::lock_guard lock(mutex_);
  if (!running_) platform::startThread("offload-janitor", [this] { run(); });
  running_ = true;
  incoming_.push_back(std::move(chore));
}

void Janitor::run() {
  constexpr std::chrono::milliseconds kLookForNewChores{5};
  std::vector<Chore> chores;
  for (;;) {
    {
      const std::lock_guard lock(mutex_);
      std::move(incoming_.begin(), incoming_.end(), std::back_inserter(chores));
      incoming_ = {};
      running_ = !chores.empty();
      if (!running_) return;
    }
    runReady(chores);
    if (chores.empty()) continue;
    const Event& next = chores.front().after.back();
    next.ring->waitFor(next.position, kLookForNewChores);
  }
}

void Janitor::runReady(std::vector<Chore>& chores) {
  std::vector<Chore> waiting;
  for (Chore& chore : chores) {
    std::vector<Event>& after = chore.after;
    while (!after.empty() && !after.back().ring->isPending(after.back().position)) after.pop_back();
    if (after.empty() && (!chore.followsEarlierChores || waiting.empty())) {
      std::exchange(chore.action, {})();  // what it holds goes before the next one runs
    } else {
      waiting.push_back(std::move(chore));
    }
  }
  chores = std::move(waiting);
}

}  // namespace offload
