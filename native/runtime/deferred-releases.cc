#include "runtime/deferred-releases.h"

#include <chrono>
#include <iterator>
#include <memory>
#include <utility>

#include "platform/thread.h"

namespace offload {

void DeferredReleases::schedule(std::vector<Event> after, std::function<void()> action) {
  add({std::move(after), std::move(action), false});
}

std::shared_future<void> DeferredReleases::settled() {
  auto promise = std::make_shared<std::promise<void>>();
  std::shared_future<void> future = promise->get_future();
  add({{}, [promise] { promise->set_value(); }, true});
  return future;
}

void DeferredReleases::add(Release release) {
  const std::lock_guard lock(mutex_);
  if (!running_) platform::startThread("offload-release", [this] { run(); });
  running_ = true;
  incoming_.push_back(std::move(release));
}

void DeferredReleases::run() {
  constexpr std::chrono::milliseconds kLookForNewReleases{5};
  std::vector<Release> releases;
  for (;;) {
    {
      const std::lock_guard lock(mutex_);
      std::move(incoming_.begin(), incoming_.end(), std::back_inserter(releases));
      incoming_ = {};
      running_ = !releases.empty();
      if (!running_) return;
    }
    runReady(releases);
    if (releases.empty()) continue;
    const Event& next = releases.front().after.back();
    next.ring->waitFor(next.position, kLookForNewReleases);
  }
}

void DeferredReleases::runReady(std::vector<Release>& releases) {
  // The latest are looked at first, so one never overtakes an earlier one that waits for no more.
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    std::vector<Event>& after = release->after;
    while (!after.empty() && !after.back().ring->isPending(after.back().position)) after.pop_back();
  }
  std::vector<Release> waiting;
  for (Release& release : releases) {
    if (release.after.empty() && (!release.waitsForEarlierOnes || waiting.empty())) {
      // This also destroys what the action holds, before the next action runs.
      std::exchange(release.action, {})();
    } else {
      waiting.push_back(std::move(release));
    }
  }
  releases = std::move(waiting);
}

}  // namespace offload
