#pragma once

#include <unordered_set>
#include <vector>

#include "runtime/command.h"
#include "runtime/ring.h"

namespace offload {

// The kernels that an ending thread leaves queued, and whose results no other thread could see,
// either directly or through a later command.
class UnseenWork {
 public:
  // Call it on that thread with all its rings, before its references can be released.
  explicit UnseenWork(const std::vector<Ring*>& rings);

  bool includes(const Command& command) const;

 private:
  // The blocks, by poison word, whose contents may reach another thread.
  std::unordered_set<PoisonWord> seen_;
};

}  // namespace offload
