// What becomes of findings where no JavaScript can act on them.
#pragma once

#include <string>

#include "check/finding.h"

namespace offload::check {

// The finding in full, on several lines, as lib/check/mistakes.ts prints it.
std::string describeFinding(const Finding& finding);

// Prints a finding whose thread has ended, once for each kernel, kind and places.
void printUnclaimed(const std::string& kernel, const Finding& finding) noexcept;

// Makes the process's exit status other than zero, whichever threads are left by then.
void failProcess();
// The main thread says what status it is leaving with, so that a failure of its own stands.
// Returns whether failProcess has been called.
bool noteExitStatus(int status);

}  // namespace offload::check
