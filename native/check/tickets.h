// A ticket tells the check of one launch what only JavaScript knows, and carries its report back.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "check/finding.h"
#include "check/global-memory.h"

namespace offload::check {

struct Terms {
  std::string kernel;
  std::vector<GlobalArray> arguments;
  uint64_t mostShadowBytes = 0;
  bool isStrict = false;
};

class Ticket {
 public:
  explicit Ticket(Terms terms) : terms_(std::move(terms)) {}

  const Terms& terms() const { return terms_; }
  void deliver(Report report);
  Report collect();

 private:
  const Terms terms_;
  std::mutex mutex_;
  Report report_;
};

namespace tickets {

using Id = int32_t;

Id open(Terms terms);
// Null if the ticket is closed.
std::shared_ptr<Ticket> find(Id id);
// Call it once the launch is over. The report is empty if the launch was skipped.
Report close(Id id);

}  // namespace tickets
}  // namespace offload::check
