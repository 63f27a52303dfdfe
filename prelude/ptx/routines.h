// A routine does an instruction's work for the active lanes of a warp:
//
//   void name(Work* work, u32 lanes, const Lanes* operands, Lanes* results);
//
// What it leaves in the results of other lanes is ignored, and their operands are garbage. Results
// never overlap operands. A collective's lanes have all arrived, and may name different members.
// One OS thread runs all the threads of a block, so only global memory needs real atomics.
#pragma once

#include "abi.h"
#include "vectors.h"

using offload_abi::ptx::Fault;
using offload_abi::ptx::Work;

// One register of a warp.
union alignas(64) Lanes {
  u32 predicate;  // a bit for each lane
  u32 narrow[32];
  u64 wide[32];
};

#define OFFLOAD_EACH_BIT(bit, mask) \
  for (u32 rest_ = (mask), bit; rest_ && (bit = __builtin_ctz(rest_), true); rest_ &= rest_ - 1)

// Declares `lane`, and gives it each lane of the mask in turn. A fault is blamed on that lane.
#define OFFLOAD_EACH_LANE(work, lane, mask)                                       \
  for (u32 rest_ = (mask), lane;                                                  \
       rest_ && ((work)->trail.lanes = rest_, lane = __builtin_ctz(rest_), true); \
       rest_ &= rest_ - 1)

// Ends the launch, and blames the first of `lanes`.
[[noreturn]] OFFLOAD_COLD void fail(Work* work, u32 lanes, Fault fault) {
  work->trail.lanes = lanes;
  work->host->fail(work, &fault);
  __builtin_unreachable();
}
