// What a host and a module that was translated from PTX know of each other. The module exports a
// Kernel for each kernel, and an offload_abi::Variable for each variable.
#pragma once

#include "../abi.h"

namespace offload_abi::ptx {

// Users' bundles hold modules built against this file, so a new layout needs a new tag.
constexpr unsigned kKernelTag = 0x4f500001;

// Shared addresses count from the start of a window. Static variables begin at kStaticShared, and
// dynamic shared memory ends with the window. The gaps make a small overrun harmless.
constexpr unsigned kStaticShared = 8 << 10;
constexpr unsigned kSharedWindow = 256 << 10;
// In checked code, static variables lie below this address, and dynamic shared memory above. The
// checker blames an overrun on one of them for so many bytes beyond each end of the window.
constexpr unsigned kCheckedStaticEnd = 148 << 10;
constexpr unsigned kCheckedMargin = 128 << 10;

// A place in a kernel that may fault, and how to find the address that each lane used there.
struct Site {
  static constexpr int kFirstLane = 0;   // blame the first of the trail's lanes
  static constexpr int kScattered = -1;  // the trail has every lane's address

  const char* place;  // such as "sum.cu:7", or empty
  int stride;  // one of the above, or the bytes between lanes, from the trail's first address
};

// The module keeps this up to date, so that the host can say where a signal came from.
struct Trail {
  alignas(64) Word addresses[kWarpSize];
  volatile Word block;            // numbered along x, then y, then z
  volatile unsigned firstThread;  // the number of lane 0 within the block
  volatile unsigned lanes;        // a mask of the active ones
  volatile unsigned site;         // an index into the kernel's sites
};

// These blame the first of the trail's lanes.
struct Fault {
  enum class Kind : unsigned {
    Reason,      // `text` says why
    Assertion,   // `text` is the expression, at `file` and `line`
    NotAMember,  // the lane called a warp function with `mask`, which omits it
    Deadlock,    // the lane waits for the lanes of `mask`, or with 0 at a barrier, for ever
  };
  Kind kind;
  const char* text;
  const char* file;
  unsigned line;
  unsigned mask;
};

struct Work;

struct Host {
  // Leaves the kernel and does not return.
  void (*fail)(Work* work, const Fault* fault);
  // Leaves the kernel if another block has failed, since this one may be waiting for it.
  void (*stopIfAbandoned)(Work* work);
  // Gives memory for the rest of this run, aligned to 256 bytes and with any contents. A run calls
  // it at most once. Pages that are never touched cost nothing.
  void* (*scratch)(Work* work, Word bytes);
  // CUDA's vprintf: each argument lies at its natural alignment.
  int (*print)(const char* format, const void* arguments);
  void* (*allocate)(Word bytes, Word alignment);  // aligned to 16 bytes at least, or null
  void (*free)(void* block);
  Word (*nanoseconds)();
};

// One OS thread's share of a launch.
struct Work {
  Trail trail;
  Index grid;
  Index block;
  const char* arguments;
  char* shared;            // the window
  unsigned dynamicShared;  // the shared address of dynamic shared memory, a multiple of 256
  unsigned dynamicSharedBytes;
  Word firstBlock;
  Word blockCount;
  const Host* host;
  // The module sets these to the range that holds every thread's local memory.
  char* local;
  Word localBytes;
  check::Checker* checker;  // only for checked code
};

struct Kernel {
  unsigned tag;
  unsigned staticSharedBytes;
  unsigned launchBound;  // the most threads in a block, or 0 if the kernel sets no bound
  unsigned argumentBytes;
  Index requiredBlock;  // the only shape that it may have, or zeros
  const char* name;
  void (*run)(Work* work);
  const Site* sites;
};

}  // namespace offload_abi::ptx
