// The execution path for kernels that use volatile memory. Older code exchanges values that way
// within a warp, with no barrier, and relies on the lanes running in lockstep.
//
// Only the compiler knows which accesses are volatile. When it builds for ThreadSanitizer, it calls
// a hook before each access, which hooks.h passes on to here. The lanes of a warp reconverge at
// each volatile access and at the end of each iteration of a loop. The lanes at the lowest code
// address go first. The kernel is compiled unoptimised, so that addresses follow the source's
// order.
#pragma once

#include "fibers.h"

namespace __offload {

// Lanes whose call stacks differ only below this depth count as being at the same place.
constexpr unsigned kMaxCallDepth = 63;
// Lanes that have left a loop are held back until the rest of the warp leaves it. But the loop may
// be waiting for them, even if it changes something, such as a counter. So they are let go after
// this many quiet iterations, which read the same values and write nothing, or after this many
// iterations that read volatile memory at all.
constexpr unsigned kQuietIterationLimit = 1 << 12;
constexpr unsigned kReadingIterationLimit = 1 << 20;
// The backoff grows up to this many yields, so that lanes which spin in different loops end up
// backing off at the same time.
constexpr unsigned kMaxBackoff = 256;

struct Lane {
  unsigned depth;
  unsigned convergedDepth;           // how many of its calls it made together with other lanes
  const void* calls[kMaxCallDepth];  // where each function under way was called
  // What the lane's recent iterations did. The three Words are hashes.
  Word reads, lastReads, lastStack;
  bool hasWritten;
  unsigned quietIterations, readingIterations;
  // At the end of an iteration, each lane votes on whether its loop is waiting. The outcome is how
  // many times it must yield before it goes on.
  bool waits, hasOutcome;
  unsigned backoff;
};

OFFLOAD_STATE Lane* lanesOfBlock[offload_abi::kMaxThreadsPerBlock];

OFFLOAD_INLINE Lane*& runningLane() {
  return lanesOfBlock[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

// Waits for the lanes that come to `place` through the same calls, and returns their mask.
__attribute__((noinline)) inline unsigned reconverge(const void* place) {
  extern const char __offload_start[] asm(OFFLOAD_MODULE_START)
      __attribute__((visibility("hidden")));
  constexpr unsigned kOffsetBits = 26;
  Lane& lane = *runningLane();
  const unsigned depth = lane.depth < kMaxCallDepth ? lane.depth : kMaxCallDepth;
  // Compare the call stacks level by level. Level 0 is the kernel's own call. Lanes that have
  // converged at a deeper call go on before all others.
  unsigned level = lane.convergedDepth > 1 ? lane.convergedDepth : 1;
  for (lane.convergedDepth = depth;; level++) {
    const Word code = reinterpret_cast<Word>(level < depth ? lane.calls[level] : place);
    const unsigned offset = (code - reinterpret_cast<Word>(__offload_start)) % (1 << kOffsetBits);
    const unsigned mask =
        combine(Wait::Converge, (kMaxCallDepth - level) << kOffsetBits | offset, 0);
    if (level >= depth) return mask;
  }
}

inline Word mix(Word hash, Word value) { return (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15; }

inline void noteRead(const volatile void* address) {
  if (!inLockstep) return;
  const Word word = reinterpret_cast<Word>(address) & ~Word(3);
  Word& reads = runningLane()->reads;
  reads = mix(mix(reads, word), *reinterpret_cast<const volatile unsigned*>(word));
}

// Tells whether a loop is spinning. Unoptimised code keeps every variable on the stack. So an
// iteration that read the same values as the last, wrote nothing and left the stack as it was will
// repeat until another thread acts.
inline bool isWaiting(Lane& lane, const void* frame) {
  const bool isQuiet = lane.reads == lane.lastReads && !lane.hasWritten;
  lane.lastReads = lane.reads;
  lane.reads = 0;
  lane.hasWritten = false;
  lane.quietIterations = isQuiet ? lane.quietIterations + 1 : 0;
  lane.readingIterations++;
  if (!isQuiet) lane.lastStack = 0;
  if (lane.quietIterations >= kQuietIterationLimit) return true;
  // Hash the stack only now and then, since it may be large.
  if (!isQuiet || (lane.quietIterations % 64 > 2 && lane.backoff == 0)) return false;
  Word stack = 0;
  for (auto at = static_cast<const Word*>(frame); at < reinterpret_cast<Word*>(&lane); at++) {
    stack = mix(stack, *at);
  }
  const bool isSame = stack == lane.lastStack;
  lane.lastStack = stack;
  return isSame;
}

// Of the lanes that ended an iteration together, the first to resume sets the backoff for all, so
// that they stay in lockstep.
inline void countVotes(unsigned mask) {
  Lane** const warp = &runningLane() - fiber->lane;
  bool holdsBack = false;
  bool allWait = true;
  bool isLong = false;
  for (unsigned at = 0; at < offload_abi::kWarpSize; at++) {
    if (mask >> at & 1) {
      allWait &= warp[at]->waits;
      isLong |= warp[at]->readingIterations >= kReadingIterationLimit;
    } else {
      holdsBack |= Wait(fiber->lanes->waits[at] >> 32) == Wait::Converge;
    }
  }
  const unsigned last = runningLane()->backoff;
  const unsigned more = last < kMaxBackoff ? 2 * last + 1 : last;
  const unsigned turns = holdsBack && (allWait || isLong) ? more : 0;
  for (; mask != 0; mask &= mask - 1) {
    Lane& lane = *warp[__builtin_ctz(mask)];
    if (!holdsBack) lane.quietIterations = lane.readingIterations = 0;
    lane.backoff = turns;
    lane.hasOutcome = true;
  }
}

// Spinning lanes must not hold back the lanes that have left their loop, since one of those may
// hold the lock that they are waiting for.
__attribute__((noinline)) inline void endIterationInLockstep() {
  Lane& lane = *runningLane();
  lane.waits = lane.reads != 0 ? isWaiting(lane, __builtin_frame_address(0))
                               : lane.quietIterations >= kQuietIterationLimit;
  lane.hasOutcome = false;
  const unsigned mask = reconverge(__builtin_return_address(0));
  if (!lane.hasOutcome) countVotes(mask);
  for (unsigned turn = 0; turn < lane.backoff; turn++) yield();
}

inline void beforeVolatileRead(const void* address, const void* place) {
  if (!inLockstep) return;
  reconverge(place);
  noteRead(address);
  isAfterVolatile = true;
}

inline void beforeVolatileWrite(const void* place) {
  if (!inLockstep) return;
  reconverge(place);
  runningLane()->hasWritten = isAfterVolatile = true;
}

// Accesses to a thread's own stack are ignored, because the prelude makes some at moments when the
// fiber must not be suspended.
inline bool isOnOwnStack(const void* address) {
  return reinterpret_cast<Word>(runningLane()) - reinterpret_cast<Word>(address) <
         offload_abi::kFiberStackBytes;
}

// A plain access after a volatile one waits until the other lanes have made theirs.
inline void beforePlainAccess(const void* address, const void* place, bool isWrite) {
  if (!inLockstep || !(isWrite || isAfterVolatile) || isOnOwnStack(address)) return;
  runningLane()->hasWritten |= isWrite;
  if (isAfterVolatile) reconverge(place);
}

// g++ does not say whether a packed member or a whole struct is volatile, so assume that it is.
inline void beforeRange(const void* address, const void* place, bool isWrite) {
  if (!inLockstep || isOnOwnStack(address)) return;
  // A shuffle is copying out its result here, which reconverging would overwrite.
  const Word inLanes = reinterpret_cast<Word>(address) - reinterpret_cast<Word>(fiber->lanes);
  if (inLanes < sizeof(offload_abi::Lanes)) return;
  isWrite ? beforeVolatileWrite(place) : beforeVolatileRead(address, place);
}

template <auto kernel, class... Parameters>
struct Lockstep : PathDefaults {
  static constexpr bool kUsesFibers = true;
  static constexpr auto kCurrentThread = runningThread;

  OFFLOAD_INLINE Lockstep(Work& work, Parameters... arguments) {
    const auto body = [=]() OFFLOAD_LAMBDA { runThread(arguments...); };
    runFibers(work, reinterpret_cast<void (*)()>(runThreads<decltype(body)>), &body);
  }

  static OFFLOAD_INLINE void runThread(const Parameters&... arguments) {
    Lane lane{};
    runningLane() = &lane;
    // Call the kernel through a pointer that the compiler cannot follow, or it might inline and
    // optimise it.
    auto unknown = kernel;
    asm volatile("" : "+r"(unknown)::"memory");
    inLockstep = true;
    unknown(arguments...);
    inLockstep = isAfterVolatile = false;
  }
};

}  // namespace __offload
