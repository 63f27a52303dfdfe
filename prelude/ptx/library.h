// The C library of device code, which the host provides.
#pragma once

#include "operands.h"

namespace library {

OFFLOAD_OUTLINE void print(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    const char* format = readLane<const char*>(operands, lane);
    results->narrow[lane] =
        format ? work->host->print(format, readLane<const void*>(operands + 1, lane)) : -1;
  }
}

OFFLOAD_OUTLINE void allocate(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    writeLane(results, lane, work->host->allocate(operands->wide[lane]));
  }
}

OFFLOAD_OUTLINE void release(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) { work->host->free(readLane<void*>(operands, lane)); }
}

// The operands begin with the expression, the file and the line.
OFFLOAD_COLD void failAssertion(Work* work, u32 lanes, const Lanes* operands, Lanes*) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    fail(work, lanes,
         {Fault::Kind::Assertion, readLane<const char*>(operands, lane),
          readLane<const char*>(operands + 1, lane), operands[2].narrow[lane], 0});
  }
}

}  // namespace library
