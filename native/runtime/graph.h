#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "backend.h"
#include "runtime/command.h"
#include "runtime/ring.h"

namespace offload {

// Launches, copies and fills that one Replay command runs. They are encoded as in a ring.
class Graph {
 public:
  explicit Graph(std::vector<std::byte> encoded);

  const std::vector<const Command*>& steps() const { return steps_; }
  bool hasCopies() const { return hasCopies_; }  // or fills

  // Runs every step with one call to the driver, as the command that ends at `replay`. Returns
  // false, having run none, if they must go one by one. Throws what the stream throws.
  bool tryLaunch(Stream& stream, const Event& replay);
  // Gives the driver back what it made. No replay may be pending.
  void dropExecutables();

 private:
  struct Executable {
    std::unique_ptr<ExecutableGraph> graph;
    Event lastReplay;
  };

  ExecutableGraph* claimIdle(const Event& replay);
  ExecutableGraph* instantiate(Stream& stream, const Event& replay);

  const std::vector<std::byte> encoded_;
  std::vector<const Command*> steps_;
  std::vector<PoisonWord> poisonWords_;  // one for each block
  bool hasCopies_ = false;

  std::mutex mutex_;  // guards the rest
  std::vector<Executable> executables_;
  bool isRefused_ = false;
};

}  // namespace offload
