#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "runtime/ring.h"

namespace offload {

// Gives things back to the driver after their last use. Those calls can block, so they belong on
// neither a JavaScript thread nor a queue. Its own thread lives only while there is work.
class Janitor {
 public:
  // Chores do not hold each other up: each runs as soon as its own events are done.
  void schedule(std::vector<Event> after, std::function<void()> action);
  // Ready once every chore scheduled so far has run.
  std::shared_future<void> settled();

 private:
  struct Chore {
    std::vector<Event> after;
    std::function<void()> action;
    bool followsEarlierChores = false;
  };

  void add(Chore chore);
  void run();
  static void runReady(std::vector<Chore>& chores);

  std::mutex mutex_;
  std::vector<Chore> incoming_;
  bool running_ = false;
};

}  // namespace offload
