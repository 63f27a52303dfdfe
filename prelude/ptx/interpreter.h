// Runs a table of steps with independent thread scheduling. Each lane has its own place in the
// table. Of the lanes of a warp that can run, those at the earliest place do, so lanes come
// together again.
#pragma once

#include "launch.h"
#include "steps.h"
#include "warp.h"

#ifdef OFFLOAD_CHECKED
#include "checks.h"
#endif

namespace interpreter {

constexpr u32 kBarriers = 16;

// Lanes that are at the same place in the table.
struct Group {
  u32 place, lanes;
};

struct Warp {
  char* frame;
  u32 threads;  // the mask of the lanes that it starts with
  u32 alive;
  u32 meeting;   // waiting for the members of a collective
  u32 blocked;   // waiting at a barrier
  u32 yielding;  // standing aside until no other lane can run
  u32 turns;     // of a loop that may be waiting, while other lanes could have run
  u32 atBarrier[kBarriers];
  u32 groupCount;
  Group groups[32];  // all the lanes that are alive, but for those that are running

  u32* slot(u32 offset) const { return reinterpret_cast<u32*>(frame + offset); }
  u32 runnable() const { return alive & ~meeting & ~blocked; }

  void put(u32 place, u32 lanes) {
    u32 at = 0;
    while (at < groupCount && groups[at].place != place) at++;
    if (at == groupCount) groups[groupCount++] = {place, 0};
    groups[at].lanes |= lanes;
  }

  // The earliest of some lanes. With none, the place is past every other.
  Group earliest(u32 among) const {
    Group best{~0u, 0};
    for (u32 at = 0; at < groupCount; at++) {
      const u32 lanes = groups[at].lanes & among;
      if (lanes != 0 && groups[at].place < best.place) best = {groups[at].place, lanes};
    }
    return best;
  }

  Group take(u32 among) {
    const Group taken = earliest(among);
    for (u32 at = 0; at < groupCount; at++) {
      if ((groups[at].lanes &= ~taken.lanes) == 0) groups[at] = groups[--groupCount];
    }
    return taken;
  }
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
      warp = {};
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
      for (const Invariant* each = program.constants; each->width != 0; each++) fill(warp, *each);
      for (const Invariant* each = program.invariants; each->width != 0; each++) fill(warp, *each);
    }
  }

  void run(Index index) {
    for (Barrier& barrier : barriers_) barrier = {};
    barriersUsed_ = 0;
    alive_ = everyWarp();
    OFFLOAD_EACH_BIT(number, alive_) {
      Warp& warp = warps_[number];
      warp.alive = warp.threads;
      warp.put(program_.entry, warp.threads);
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
    auto [place, lanes] = warp.take(ready);
    const u32 nextPlace = warp.earliest(ready).place;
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
          warp.put(step[2], taken);
          warp.put(step[3], lanes & ~taken);
          return true;
        }
        case kYield:
          warp.put(step[2], lanes);
          if (++warp.turns >= step[1]) warp.yielding |= lanes, warp.turns = 0;
          return false;
        case kMeet:
          place = step - program_.steps;
          work_->trail.site = step[3];
          checkMembers(work_, lanes, warp.slot(kMembers));
          if (lanes != warp.alive) {
            warp.put(place, lanes);
            warp.meeting |= lanes;
            finishMeetings(warp);
            return true;
          }
          place += 2;
          break;
        case kBarrier:
          // Even a warp that is let through stands aside, since it may be polling with the vote.
          arrive(warp, lanes, step);
          return false;
        default:
          leave(warp, lanes);
          return true;
      }
      if (place >= nextPlace) return warp.put(place, lanes), true;
    }
  }

  // Runs each collective whose members have all come to the same instruction, or to one like it.
  __attribute__((noinline)) void finishMeetings(Warp& warp) {
    const u32* const members = warp.slot(kMembers);
    for (u32 unseen = warp.meeting; unseen != 0;) {
      const Group first = warp.earliest(unseen);
      const u32* const step = program_.steps + first.place;
      const u32 named = members[__builtin_ctz(first.lanes)];
      u32 alike = 0;
      for (u32 at = 0; at < warp.groupCount; at++) {
        const auto [place, lanes] = warp.groups[at];
        if ((lanes & unseen) != 0 && program_.steps[place + 2] == step[2]) alike |= lanes & unseen;
      }
      alike &= lanesWith(named, members);
      unseen &= ~alike;
      if ((named & warp.alive) != alike) continue;
      program_.handlers[step[2] - kHandlers](work_, warp.frame, step + 2, alike);
      warp.meeting &= ~alike;
      while (alike != 0) {
        const auto [place, lanes] = warp.take(alike);
        warp.put(place + 2 + step[1], lanes);
        alike &= ~lanes;
      }
    }
  }

  __attribute__((noinline)) void arrive(Warp& warp, u32 lanes, const u32* step) {
    const u32 first = __builtin_ctz(lanes), id = warp.slot(step[2])[first];
    if (id >= kBarriers) failAt(work_, step[1], lanes, "it used a barrier whose number is over 15");
    Barrier& barrier = barriers_[id];
    barrier.expected = step[3] == kAbsent ? 0 : warp.slot(step[3])[first];
    if (step[4] != kAbsent) barrier.votes += __builtin_popcount(*warp.slot(step[4]) & lanes);
#ifdef OFFLOAD_CHECKED
    if (id == 0 && barrier.expected == 0) checks::arrive(work_, step[1], lanes);
#endif
    warp.put(step - program_.steps, lanes);
    barriersUsed_ |= 1u << id;
    warp.blocked |= lanes;
    warp.atBarrier[id] |= lanes;
    settle(warp, id);
  }

  __attribute__((noinline)) void leave(Warp& warp, u32 lanes) {
    warp.alive &= ~lanes;
    if (warp.alive == 0) alive_ &= ~bitOf(warp);
    finishMeetings(warp);
    OFFLOAD_EACH_BIT(id, barriersUsed_) settle(warp, id);
  }

  // A warp arrives once all its lanes that have not exited are there.
  __attribute__((noinline)) void settle(Warp& warp, u32 id) {
    Barrier& barrier = barriers_[id];
    if (warp.alive != 0 && warp.atBarrier[id] == warp.alive && !(barrier.waiting & bitOf(warp))) {
      barrier.arrivals += 32;
      const bool waits = program_.steps[warp.groups[0].place + 5] != 0;
      if (waits) {
        barrier.waiting |= bitOf(warp);
      } else {
#ifdef OFFLOAD_CHECKED
        work_->checker->release(work_->checker, 32 * (&warp - warps_), warp.threads, id);
#endif
        release(warp, id);
      }
    }
    // A barrier never waits for warps that have exited.
    const bool hasEveryone =
        barrier.waiting == alive_ && (barrier.expected == 0 || alive_ != everyWarp());
    if (!hasEveryone && (barrier.expected == 0 || barrier.arrivals < barrier.expected)) return;
#ifdef OFFLOAD_CHECKED
    tellOfPassing(barrier, id);
#endif
    OFFLOAD_EACH_BIT(number, barrier.waiting) {
      fill(warps_[number], {kTally, 32, barrier.votes});
      release(warps_[number], id);
    }
    barrier = {};
  }

#ifdef OFFLOAD_CHECKED
  // A barrier that has waited for every warp to arrive or exit is as good as __syncthreads.
  void tellOfPassing(const Barrier& barrier, u32 id) const {
    if (barrier.waiting == 0) return;
    if (barrier.expected == 0 || barrier.arrivals < barrier.expected) {
      return checks::passBarrier(work_);
    }
    const decltype(work_->checker->release) hooks[] = {work_->checker->release,
                                                       work_->checker->acquire};
    for (const auto hook : hooks) {
      OFFLOAD_EACH_BIT(number, barrier.waiting) {
        hook(work_->checker, 32 * number, warps_[number].threads, id);
      }
    }
  }
#endif

  void release(Warp& warp, u32 id) {
    for (u32 lanes = warp.alive; lanes != 0;) {
      const Group group = warp.take(lanes);
      warp.put(program_.steps[group.place + 6], group.lanes);
      lanes &= ~group.lanes;
    }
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
    work_->trail.site =
        program_.steps[warp.earliest(1u << first).place + (warp.meeting != 0 ? 3 : 1)];
    const u32 members = warp.meeting != 0 ? warp.slot(kMembers)[first] : 0;
    fail(work_, lanes, {Fault::Kind::Deadlock, "", "", 0, members});
  }

  Work* const work_;
  const Program& program_;
  u32 count_;  // of warps
  u32 alive_;  // the mask of the warps that have not exited
  u32 barriersUsed_;
  Warp warps_[32];
  Barrier barriers_[kBarriers];
};

}  // namespace interpreter

OFFLOAD_OUTLINE void interpret(Work* work, const Program& program) {
  interpreter::Block block(work, program);
  for (Blocks blocks(work); blocks.next(work, 1);) block.run(blocks.index);
}
