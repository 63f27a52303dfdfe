// The C library of device code, which the host provides.
#pragma once

#include "operands.h"

namespace library {

OFFLOAD_OUTLINE void print(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    results->narrow[lane] = work->host->print(readLane<const char*>(operands, lane),
                                              readLane<const void*>(operands + 1, lane));
  }
}

OFFLOAD_OUTLINE void allocate(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    writeLane(results, lane, work->host->allocate(operands->wide[lane], 16));
  }
}

OFFLOAD_OUTLINE void allocateAligned(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  OFFLOAD_EACH_LANE(work, lane, lanes) {
    writeLane(results, lane, work->host->allocate(operands[0].wide[lane], operands[1].wide[lane]));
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
