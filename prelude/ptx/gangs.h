// Vector code runs a block as gangs: threads that are next to each other in one of its rows.
#pragma once

#include "launch.h"

// A kernel adds the registers that it keeps between regions.
struct Gang {
  u32 x, y, z;    // the index of its first thread
  u32 thread;     // the number of that thread
  u32 lanes;      // the mask of the threads that it has
  u32 block;      // which of the batch's blocks it is in
  u32 restOfRow;  // how many gangs its row has from here on
  u32 stopped;    // the mask of the lanes that are to go on in a later region
  u32 due;        // that region, and the phase in which to run it
  u64 local;      // the local memory of its first thread
};

struct Gangs {
  char* first;
  u32 perBlock;
  u32 batch;  // how many blocks run together
};

// The threads of a batch walk through so much memory in order that the processor can fetch ahead.
constexpr u32 kBatchThreads = 32768;

OFFLOAD_OUTLINE Gangs makeGangs(Work* work, u32 lanes, bool inBatches, u64 recordBytes,
                                u64 localBytes) {
  const Index size = work->block;
  const u32 perBlock = (size.x + lanes - 1) / lanes * size.y * size.z;
  const u32 threads = size.x * size.y * size.z;
  u32 batch = inBatches ? kBatchThreads / (perBlock * lanes) : 1;
  if (batch > work->blockCount) batch = work->blockCount;
  char* const first =
      takeScratch(work, batch * perBlock * recordBytes, batch * threads * localBytes);
  Gang gang{};
  for (u32 index = 0; index < batch * perBlock; index++) {
    const u32 count = size.x - gang.x < lanes ? size.x - gang.x : lanes;
    gang.restOfRow = (size.x - gang.x + lanes - 1) / lanes;
    gang.lanes = ~0u >> (32 - count);
    gang.local =
        reinterpret_cast<u64>(work->local) + (gang.block * threads + gang.thread) * localBytes;
    *reinterpret_cast<Gang*>(first + index * recordBytes) = gang;
    gang.thread += count;
    if ((gang.x += count) == size.x) gang.x = 0, gang.y++;
    if (gang.y == size.y) gang.y = 0, gang.z++;
    if (gang.z == size.z) gang.z = 0, gang.thread = 0, gang.block++;
  }
  return {first, perBlock, batch};
}

// Chooses the next region, when gangs may stop at different places. A phase lasts until every gang
// has exited or reached a barrier.
class Turns {
 public:
  bool isDue(const Gang* gang, u32 region) const { return gang->due == (region | phase_); }

  // The gang goes on in this phase.
  void pause(Gang* gang, u32 region) {
    gang->due = region | phase_;
    now_ |= 1ull << region;
  }

  // The gang goes on in the next phase.
  void arrive(Gang* gang, u32 region) {
    gang->due = region | (phase_ ^ kOddPhase);
    later_ |= 1ull << region;
  }

  // Whether `next` will let the gangs through a barrier.
  bool endsPhase() const { return now_ == 0 && later_ != 0; }

  // Returns 0 once all have exited. A new phase makes the votes so far the tally.
  u32 next(u32& votes, u32& tally) {
    if (now_ == 0) {
      if (later_ == 0) return 0;
      now_ = later_, later_ = 0;
      tally = votes, votes = 0;
      phase_ ^= kOddPhase;
    }
    const u32 region = __builtin_ctzll(now_);
    now_ &= now_ - 1;
    return region;
  }

 private:
  static constexpr u32 kOddPhase = 64;

  u64 now_ = 0, later_ = 0;  // a bit for each region that has gangs
  u32 phase_ = 0;
};
