// What the addon and a compiled module know of each other. Both include this file, so it includes
// no other. A module exports one Kernel or Variable under each symbol of its manifest.
#pragma once

namespace offload_abi {

// The first field of each export. Change them with the layouts below.
constexpr unsigned kKernelTag = 0x4f4b0002;
constexpr unsigned kVariableTag = 0x4f560001;

struct Index {
  unsigned x, y, z;
};

struct Fault {
  const char* reason;
  const char* expression;  // of a failed assertion, with its place; otherwise null
  const char* file;
  unsigned line;
  Index block;
  Index thread;
};

// One OS thread's share of a launch.
struct Work {
  Index grid;
  Index block;
  const void* arguments;
  // Blocks are numbered along x, then y, then z.
  unsigned long long firstBlock;
  unsigned long long blockCount;
  // The threads of each block to run: all of them, except while a fault is traced to its thread.
  Index firstThread;
  Index endThread;
  // The module keeps this up to date, for a signal handler to read.
  volatile unsigned long long currentBlock;
  // Leaves the kernel and does not return.
  void (*fail)(Work* work, const Fault* fault);
};

struct Kernel {
  unsigned tag;
  unsigned launchBound;  // the most threads in a block, or 0 if the kernel sets no bound
  unsigned argumentBytes;
  const char* name;
  void (*run)(Work* work);
};

struct Variable {
  unsigned tag;
  bool isConst;
  const char* name;
  const volatile void* address;
  unsigned long long bytes;
};

}  // namespace offload_abi
