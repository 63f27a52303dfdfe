// CUDA's clocks.
#pragma once

#include "routines.h"

OFFLOAD_OUTLINE void readClock(Work* work, u32, const Lanes*, Lanes* results) {
  const u64 now = work->host->nanoseconds();
  for (u64& lane : results->wide) lane = now;
}
