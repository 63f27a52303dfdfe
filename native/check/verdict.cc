#include "check/verdict.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <set>
#include <tuple>

#include "platform/system.h"

namespace offload::check {
namespace {

constexpr size_t kMostUnclaimed = 100;

std::atomic<bool> hasProcessFailed{false};
std::atomic<int> ownExitStatus{0};

// A file's name is the user's text, and must not move the cursor or start a line.
std::string withoutControls(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char each) { return each < ' ' || each == 0x7f; }, '?');
  return text;
}

std::string inParentheses(const offload_abi::Index& index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " +
         std::to_string(index.z) + ")";
}

void printError(const char* text) { static_cast<void>(std::fputs(text, stderr)); }

void exitWithFailure() {
  const int status = ownExitStatus;
  if (status == 0)
    printError("gpu-offload: exiting with 1, as OFFLOAD_CHECK=strict found mistakes.\n");
  platform::changeExitStatus(status == 0 ? 1 : status);
}

}  // namespace

std::string describeFinding(const Finding& finding) {
  std::string text = finding.kind + ": " + withoutControls(finding.problem);
  for (const Side& side : finding.sides) {
    const std::string place = side.place.empty() ? "an unknown place" : withoutControls(side.place);
    text += "\n  " + side.role + " at " + place + " by block " + inParentheses(side.block) +
            ", thread " + inParentheses(side.thread);
  }
  return text + "\n  " + withoutControls(finding.fix);
}

void printUnclaimed(const std::string& kernel, const Finding& finding) noexcept try {
  struct Printed {
    std::mutex mutex;
    std::set<std::tuple<std::string, std::string, std::set<std::string>>> keys;
  };
  static auto& printed = *new Printed();
  std::set<std::string> places;
  for (const Side& side : finding.sides) places.insert(side.place);
  const std::lock_guard lock(printed.mutex);
  if (printed.keys.size() == kMostUnclaimed) return;
  if (!printed.keys.emplace(kernel, finding.kind, places).second) return;
  printError(("gpu-offload check: " + describeFinding(finding) + "\n").c_str());
  if (printed.keys.size() == kMostUnclaimed) {
    printError("gpu-offload check: any more findings of threads that have ended are dropped.\n");
  }
} catch (const std::exception&) {
  printError("gpu-offload check: a finding was lost for lack of memory.\n");
}

void failProcess() {
  if (!hasProcessFailed.exchange(true)) static_cast<void>(std::atexit(exitWithFailure));
}

bool noteExitStatus(int status) {
  // The system keeps only the low byte.
  ownExitStatus = status & 0xff;
  return hasProcessFailed;
}

}  // namespace offload::check
