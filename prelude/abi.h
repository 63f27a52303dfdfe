// What the addon and a compiled module know of each other. Both include this file, so it includes
// no other. A module exports one Kernel or Variable under each symbol of its manifest.
#pragma once

namespace offload_abi {

// The first field of each export. Users' bundles hold modules built against this file, so a new
// layout needs a new tag, and the addon must go on running the old one.
constexpr unsigned kKernelTag = 0x4f4b0004;
constexpr unsigned kVariableTag = 0x4f560001;

constexpr unsigned kWarpSize = 32;
// A module may keep something for each thread of a block, so none may have more.
constexpr unsigned kMaxThreadsPerBlock = 1024;
// A fiber prefetches the stack of the one this many after it, so that many spare ones follow.
constexpr unsigned kLookAhead = 4;
// A GPU thread's 512 KiB of local memory, and room for calls into the C library.
constexpr unsigned kFiberStackBytes = (512 + 64) << 10;

using Word = unsigned long long;

struct Index {
  unsigned x, y, z;
};

struct Fault {
  const char* reason;
  const char* expression;  // of a failed assertion, with its place; otherwise null
  const char* file;
  unsigned line;
  Index thread;
  bool unsupported;  // the kernel is sound, and `reason` names what the CPU device lacks
};

// Why a fiber has stopped.
enum class Wait : unsigned char {
  Exit,
  Barrier,
  CountingBarrier,  // the result is the number of threads that offered 1
  Pace,             // it can go on; only the modules of older bundles say this
  Spin,             // it can go on, but may be waiting for another thread's write
  // For the lanes that reach the same place and offer the same value, which is a code address.
  // Places with lower numbers go first. The result is the mask of those lanes.
  Converge,
  // The rest are for the lanes of a mask.
  Exchange,  // each lane's result is its own offer, which the others may read
  Ballot,
  Match,
  Add,
  Min,  // of signed 64-bit values, as is Max
  Max,
  And,
  Or,
  Xor,
};

// What the lanes of a warp tell the scheduler, and hear back.
struct Lanes {
  Word waits[kWarpSize];  // a Wait in the high half; a mask or a place's number in the low half
  Word offers[kWarpSize];
  Word results[kWarpSize];
  bool changed;  // whether any of the waits has, in this pass
};

// One thread of a block, on a stack of its own.
struct alignas(64) Fiber {
  // The x86-64 switch knows these three offsets.
  void* instruction;  // or the portable switch's context
  void* stack;
  void* frame;
  Fiber* next;  // who runs when it stops
  Index thread;
  unsigned lane;
  Lanes* lanes;
  Word wait;  // a copy of its own among the lanes'
};

namespace check {
struct Checker;
}

struct Work;

struct Host {
  // Leaves the kernel and does not return.
  void (*fail)(Work* work, const Fault* fault);
  int (*print)(const char* format, __builtin_va_list arguments);
  // Has every thread begin at `entry`. Returns the fiber that stands for the caller.
  Fiber* (*startFibers)(Work* work, void (*entry)(), bool portable);
  // The first of a list of fibers that can run, which leads back to the caller. Null once all have
  // exited, after which the next call begins another block.
  Fiber* (*nextFibers)(Work* work);
  void (*switchPortably)(Fiber* from, Fiber* to);
};

// One OS thread's share of a launch.
struct Work {
  Index grid;
  Index block;
  const void* arguments;
  void* dynamicShared;
  // Blocks are numbered along x, then y, then z.
  Word firstBlock;
  Word blockCount;
  // The threads of each block to run: all of them, except while a fault is traced to its thread.
  Index firstThread;
  Index endThread;
  // The module keeps this up to date, to be read after a fault.
  volatile Word currentBlock;
  const Host* host;
  check::Checker* checker;  // only for checked code
  // In code that has a table of lines, the next fiber to run must then fail with a null Fault.
  bool isDeadlocked;
};

struct Kernel {
  unsigned tag;
  unsigned staticSharedBytes;  // written into the image after it is linked
  unsigned launchBound;        // the most threads in a block, or 0 if the kernel sets no bound
  unsigned argumentBytes;
  bool usesFibers;
  bool inStretches;  // for the manifest: the compiler found that its types suit that path
  const char* name;
  void (*run)(Work* work);
  // The thread that was running. Null if the kernel may run several at once, in vector lanes.
  Index (*currentThread)();
};

struct Variable {
  unsigned tag;
  bool isConst;
  const char* name;
  const volatile void* address;
  Word bytes;
};

}  // namespace offload_abi
