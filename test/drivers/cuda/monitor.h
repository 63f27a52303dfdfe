// What tests see and steer: counts of calls, the rules that park or fail them, and violations.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cuda/api.h"

namespace stand_in {

using namespace offload::cuda;  // NOLINT(google-build-using-namespace): the types we implement
using Lock = std::unique_lock<std::mutex>;

constexpr Result kNotInitialized = 3;
constexpr Result kInvalidDevice = 101;
constexpr Result kInvalidContext = 201;
constexpr Result kInvalidHandle = 400;
constexpr Result kIllegalAddress = 700;
constexpr Result kNotRegistered = 713;
// A rule with this failure has a stream pass over the work, and report nothing.
constexpr Result kOmitted = -1;

// Never destroyed, since streams may still be running while the process exits.
template <class T>
T& lasting() {
  static T& value = *new T();
  return value;
}

// One mutex guards all of the stand-in's state.
inline Lock lockAll() { return Lock(lasting<std::mutex>()); }

// Ends a call with this result.
struct Refusal {
  Result result;
};

inline void require(bool condition, Result result = kInvalidValue) {
  if (!condition) throw Refusal{result};
}

struct Rule {
  std::string name;  // or "*"
  int device = -1;   // or any
  int64_t skip = 0;
  int64_t times = 1;
  Result failure = kSuccess;  // which parks instead
  bool after = false;
  int64_t hits = 0;
  bool released = false;
};

struct Monitor {
  std::map<int, Rule> rules;
  int lastRule = 0;
  std::condition_variable rulesChanged;
  std::map<std::string, uint64_t> calls;
  std::map<std::string, uint64_t> mainThreadCalls;
  std::vector<std::string> violations;
};

// A driver call, or a step of a stream. Either end of it may park, which lets go of the lock.
class Step {
 public:
  // Clean-up has no way to report a failure, so "*" passes it by.
  enum class CleansUp : bool { No, Yes };

  Step(const char* name, int device, CleansUp cleansUp = CleansUp::No);
  // The failure that a test has asked for, or success.
  Result begin(Lock& lock) const;
  void end(Lock& lock) const { apply(lock, true); }

 private:
  Result apply(Lock& lock, bool after) const;

  std::string name_;
  int device_;
  CleansUp cleansUp_;
};

// Records a mistake of the caller's. One that no test has taken fails the process when it exits.
void violation(const std::string& message);
// The same, and ends the call.
[[noreturn]] void refuse(Result result, const std::string& message);

}  // namespace stand_in
