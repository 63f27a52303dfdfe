// A ticket tells the check of one launch what only JavaScript knows, and carries its report back.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "check/allocations.h"
#include "check/finding.h"
#include "check/global-memory.h"

namespace offload::check {

struct Terms {
  std::string kernel;
  std::vector<GlobalArray> arguments;
  allocations::Time time = 0;  // when the launch was called
  uint64_t mostShadowBytes = 0;
  bool isStrict = false;
};

class Ticket {
 public:
  explicit Ticket(Terms terms) : terms_(std::move(terms)) {}
  // Prints the findings that were never collected, because the launch outlived its thread.
  ~Ticket();
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;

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

// `owner` is the id of the JavaScript thread.
Id open(Terms terms, int32_t owner);
// The queue calls this as it reaches the launch.
std::shared_ptr<Ticket> claim(Id id);
// Call it once the launch is over. The report is empty if the launch was skipped.
Report close(Id id);
// The thread has ended, and will close none of its tickets.
void abandon(int32_t owner);

}  // namespace tickets
}  // namespace offload::check
