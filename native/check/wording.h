// Puts a violation into words.
#pragma once

#include "check/finding.h"
#include "check/launch-check.h"
#include "check/violations.h"

namespace offload::check {

Finding describe(const Violation& violation, const Subject& subject);

}  // namespace offload::check
