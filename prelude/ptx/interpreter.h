// Runs a table of steps with independent thread scheduling. Each lane has its own place in the
// table. Of the lanes of a warp that can run, those at the earliest place do, so lanes come
// together again.
#pragma once

#include "launch.h"
#include "warp.h"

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
  const Invariant* invariants;
  u64 frameBytes, localBytes;
};

#define OFFLOAD_EACH_BIT(bit, mask) \
  for (u32 rest_ = (mask), bit; rest_ && (bit = __builtin_ctz(rest_), true); rest_ &= rest_ - 1)

namespace interpreter {

constexpr u32 kBarriers = 16;

struct Warp {
  u32 places[32];  // these are out of date for the lanes that are running
  char* frame;
  u32 threads;  // the mask of the lanes that it starts with
  u32 alive;
  u32 meeting;   // waiting for the members of a collective
  u32 blocked;   // waiting at a barrier
  u32 yielding;  // standing aside until no other lane can run
  u32 turns;     // of a loop that may be waiting, while other lanes could have run
  u32 atBarrier[kBarriers];

  u32* slot(u32 offset) const { return reinterpret_cast<u32*>(frame + offset); }
  u32 runnable() const { return alive & ~meeting & ~blocked; }
  void place(u32 lanes, u32 target) { OFFLOAD_EACH_BIT(lane, lanes) places[lane] = target; }
};

struct Barrier {
  u32 waiting;   // the mask of the warps
  u32 arrivals;  // in threads, where each warp counts as 32
  u32 expected;  // or 0 for every warp that has not exited
  u32 votes;
};

class Block {
 public:
  Block(Work* work, const Program& program) : work_(work), program_(program) {
    const Index size = work->block;
    const u32 threads = size.x * size.y * size.z;
    count_ = (threads + 31) / 32;
    char* const frames =
        takeScratch(work, count_ * program.frameBytes, threads * program.localBytes);
    for (u32 index = 0; index < count_; index++) {
      Warp& warp = warps_[index];
      warp.frame = frames + index * program.frameBytes;
      warp.threads = threads - 32 * index < 32 ? ~(~0u << threads % 32) : ~0u;
      for (u32 lane = 0, thread = 32 * index; lane < 32; lane++, thread++) {
        warp.slot(kThreadX)[lane] = thread % size.x;
        warp.slot(kThreadY)[lane] = thread / size.x % size.y;
        warp.slot(kThreadZ)[lane] = thread / size.x / size.y;
        warp.slot(kThread)[lane] = thread;
        warp.slot(kLane)[lane] = lane;
        ((u64*)warp.slot(kLocalBase))[lane] = (u64)work->local + thread * program.localBytes;
      }
      for (const Invariant* each = program.invariants; each->width != 0; each++) fill(warp, *each);
    }
  }

  void run(Index index) {
    for (Barrier& barrier : barriers_) barrier = {};
    alive_ = everyWarp();
    OFFLOAD_EACH_BIT(number, alive_) {
      Warp& warp = warps_[number];
      warp = {{}, warp.frame, warp.threads, warp.threads};
      for (u32& place : warp.places) place = program_.entry;
      fill(warp, {kBlockX, 32, index.x});
      fill(warp, {kBlockY, 32, index.y});
      fill(warp, {kBlockZ, 32, index.z});
    }
    while (alive_ != 0) {
      bool anyRan = false;
      OFFLOAD_EACH_BIT(number, alive_) {
        if (warps_[number].runnable() == 0) continue;
        anyRan = true;
        work_->trail.firstThread = 32 * number;
        while (warps_[number].runnable() != 0 && runEarliest(warps_[number])) continue;
      }
      if (!anyRan) failForDeadlock();
      if (alive_ != 0) work_->host->stopIfAbandoned(work_);
    }
  }

 private:
  u32 everyWarp() const { return ~0u >> (32 - count_); }
  u32 bitOf(const Warp& warp) const { return 1u << (&warp - warps_); }

  __attribute__((noinline)) static void fill(const Warp& warp, const Invariant& invariant) {
    const int bytes = invariant.width == 1 ? OFFLOAD_VECTOR_BYTES : 4 * invariant.width;
    const hu64 values = hu64{} + invariant.value * (invariant.width == 64 ? 1 : 0x100000001);
    for (int at = 0; at < bytes; at += sizeof values)
      *(hu64*)warp.slot(invariant.slot + at) = values;
  }

  // Runs the earliest lanes until they part, wait or may have caught up with others. Returns false
  // if the other warps should have a turn.
  bool runEarliest(Warp& warp) {
    if ((warp.runnable() & ~warp.yielding) == 0) warp.yielding = 0;
    const u32 ready = warp.runnable() & ~warp.yielding;
    u32 place = ~0u, nextPlace = ~0u, lanes = 0;
    OFFLOAD_EACH_BIT(lane, ready) {
      const u32 own = warp.places[lane];
      if (own < place) nextPlace = place, place = own, lanes = 0;
      if (own == place) lanes |= 1u << lane;
      if (own > place && own < nextPlace) nextPlace = own;
    }
    if (lanes == warp.runnable()) warp.turns = 0;

    const Handler* const handlers = program_.handlers;
    for (const u32* step = program_.steps + place;; step = program_.steps + place) {
      while (*step >= kHandlers) step = handlers[*step - kHandlers](work_, warp.frame, step, lanes);
      switch (*step) {
        case kJump:
          place = step[1];
          break;
        case kBranch: {
          const u32 taken = *warp.slot(step[1]) & lanes;
          place = step[taken != 0 ? 2 : 3];
          if (taken == 0 || taken == lanes) break;
          warp.place(taken, step[2]);
          warp.place(lanes & ~taken, step[3]);
          return true;
        }
        case kYield:
          warp.place(lanes, step[2]);
          if (++warp.turns >= step[1]) warp.yielding |= lanes, warp.turns = 0;
          return false;
        case kMeet:
          place = step - program_.steps;
          work_->trail.site = step[3];
          checkMembers(work_, lanes, warp.slot(kMembers));
          if (lanes != warp.alive) {
            warp.place(lanes, place);
            warp.meeting |= lanes;
            finishMeetings(warp);
            return true;
          }
          place += 2;
          break;
        case kBarrier:
          arrive(warp, lanes, step);
          return true;
        default:
          leave(warp, lanes);
          return true;
      }
      if (place >= nextPlace) return warp.place(lanes, place), true;
    }
  }

  // Runs each collective whose members have all come to the same instruction, or to one like it.
  __attribute__((noinline)) void finishMeetings(Warp& warp) {
    const u32* const members = warp.slot(kMembers);
    for (u32 unseen = warp.meeting; unseen != 0;) {
      const u32 first = __builtin_ctz(unseen);
      const u32* const step = program_.steps + warp.places[first];
      u32 group = 0;
      OFFLOAD_EACH_BIT(lane, unseen) {
        const bool isAlike = program_.steps[warp.places[lane] + 2] == step[2];
        group |= u32{isAlike && members[lane] == members[first]} << lane;
      }
      unseen &= ~group;
      if ((members[first] & warp.alive) != group) continue;
      program_.handlers[step[2] - kHandlers](work_, warp.frame, step + 2, group);
      OFFLOAD_EACH_BIT(lane, group) warp.places[lane] += 2 + step[1];
      warp.meeting &= ~group;
    }
  }

  __attribute__((noinline)) void arrive(Warp& warp, u32 lanes, const u32* step) {
    const u32 first = __builtin_ctz(lanes), id = warp.slot(step[2])[first];
    if (id >= kBarriers) failAt(work_, step[1], lanes, "it used a barrier whose number is over 15");
    Barrier& barrier = barriers_[id];
    barrier.expected = step[3] == kAbsent ? 0 : warp.slot(step[3])[first];
    if (step[4] != kAbsent) barrier.votes += __builtin_popcount(*warp.slot(step[4]) & lanes);
    warp.place(lanes, step - program_.steps);
    warp.blocked |= lanes;
    warp.atBarrier[id] |= lanes;
    settle(warp, id);
  }

  __attribute__((noinline)) void leave(Warp& warp, u32 lanes) {
    warp.alive &= ~lanes;
    if (warp.alive == 0) alive_ &= ~bitOf(warp);
    finishMeetings(warp);
    for (u32 id = 0; id < kBarriers; id++) {
      if ((warp.atBarrier[id] | barriers_[id].waiting) != 0) settle(warp, id);
    }
  }

  // A warp arrives once all its lanes that have not exited are there.
  __attribute__((noinline)) void settle(Warp& warp, u32 id) {
    Barrier& barrier = barriers_[id];
    if (warp.alive != 0 && warp.atBarrier[id] == warp.alive && !(barrier.waiting & bitOf(warp))) {
      barrier.arrivals += 32;
      const bool waits = program_.steps[warp.places[__builtin_ctz(warp.alive)] + 5] != 0;
      if (waits) {
        barrier.waiting |= bitOf(warp);
      } else {
        release(warp, id);
      }
    }
    // A barrier never waits for warps that have exited.
    const bool hasEveryone =
        barrier.waiting == alive_ && (barrier.expected == 0 || alive_ != everyWarp());
    if (!hasEveryone && (barrier.expected == 0 || barrier.arrivals < barrier.expected)) return;
    OFFLOAD_EACH_BIT(number, barrier.waiting) {
      fill(warps_[number], {kTally, 32, barrier.votes});
      release(warps_[number], id);
    }
    barrier = {};
  }

  void release(Warp& warp, u32 id) {
    OFFLOAD_EACH_BIT(lane, warp.alive) warp.places[lane] = program_.steps[warp.places[lane] + 6];
    warp.blocked = warp.atBarrier[id] = 0;
  }

  // Blames a lane that waits for its own warp if there is one, since that is what holds up the
  // rest.
  [[noreturn]] __attribute__((cold)) void failForDeadlock() {
    u32 number = __builtin_ctz(alive_);
    OFFLOAD_EACH_BIT(other, alive_) {
      if (warps_[number].meeting == 0 && warps_[other].meeting != 0) number = other;
    }
    const Warp& warp = warps_[number];
    const u32 lanes = warp.meeting != 0 ? warp.meeting : warp.blocked, first = __builtin_ctz(lanes);
    work_->trail.firstThread = 32 * number;
    work_->trail.site = program_.steps[warp.places[first] + (warp.meeting != 0 ? 3 : 1)];
    const u32 members = warp.meeting != 0 ? warp.slot(kMembers)[first] : 0;
    fail(work_, lanes, {Fault::Kind::Deadlock, "", "", 0, members});
  }

  Work* const work_;
  const Program& program_;
  u32 count_;  // of warps
  u32 alive_;  // the mask of the warps that have not exited
  Warp warps_[32];
  Barrier barriers_[kBarriers];
};

}  // namespace interpreter

OFFLOAD_OUTLINE void interpret(Work* work, const Program& program) {
  interpreter::Block block(work, program);
  for (Blocks blocks(work); blocks.next(work, 1);) block.run(blocks.index);
}
