#pragma once

#include "backend.h"
#include "check/tickets.h"
#include "cpu/kernel.h"

namespace offload::cpu {

// Runs a kernel whose code is checked, and delivers its report even if it faults. `ticket` is null
// for a thread that has the check off, but shares a module with one that has it on. Without
// `knowsAllocations`, which is for a checked device, no address counts as out of bounds.
void launchChecked(Kernel& kernel, Launch launch, check::Ticket* ticket, bool knowsAllocations);

}  // namespace offload::cpu
