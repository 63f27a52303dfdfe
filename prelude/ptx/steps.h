// The table that the interpreter runs. lib/ptx/emit/interpreted.ts writes it.
#pragma once

#include "routines.h"

// A handler does one instruction for the lanes of `m`, and returns the next step.
#define OFFLOAD_HANDLER(name) \
  static const u32* name(Work* work, char* frame, const u32* step, u32 m)
using Handler = const u32* (*)(Work*, char*, const u32*, u32);

// The first word of a step, and the words that follow it. A target is an index into the table.
enum : u32 {
  kJump,      // target
  kBranch,    // slot of the condition, target if true, target if false
  kYield,     // patience, target
  kMeet,      // the length of the handler's step that follows, to be run once the members are here
  kBarrier,   // site, slots of the id, the count and the vote, whether to wait, target
  kExit,      //
  kHandlers,  // plus an index: site, offset, then the slots of the results and the operands
};

// A slot is an offset into a warp's frame. A kernel's own come after these.
enum : u32 {
  kThreadX = 0,
  kThreadY = 128,
  kThreadZ = 256,
  kBlockX = 384,
  kBlockY = 512,
  kBlockZ = 640,
  kThread = 768,
  kLane = 896,
  kTally = 1024,
  kMembers = 1152,
  kLocalBase = 1280,
  kAbsent = ~0u,
};

struct Invariant {
  u32 slot, width;  // a width of 0 ends the list
  u64 value;
};

struct Program {
  const u32* steps;
  u32 entry;
  const Handler* handlers;
  const Invariant* constants;
  const Invariant* invariants;
  u64 frameBytes, localBytes;
};
