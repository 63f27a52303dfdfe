// How checked code tells the checker what its threads do. Both engines use it. Bundles never hold
// checked code, so this file may change between releases.
//
// A thread is known by its number within its block. A set of threads is a mask of `lanes`, whose
// bit 0 is `firstThread`. A site is any number that the engine can turn into a line of the source.
// Each call comes before the thing that it tells of, unless it says otherwise. A call does not
// return if the checker has run out of memory.
#pragma once

#include "abi.h"

namespace offload_abi::check {

// A module whose kernels are checked exports a variable of this name.
constexpr char kMarker[] = "offload_is_checked";

// Relaxed, acquiring and releasing loads and stores count as volatile.
enum class Kind : unsigned char {
  Read,
  Write,
  VolatileRead,
  VolatileWrite,
  ReadAhead,  // a plain read whose value may go unused, so nothing need have written there
  Atomic,
  Exchange,        // an atomic that may be the first thing to write there
  CompareAndSwap,  // an atomic whose expected value may come from a plain read
};

// One instruction's use of shared or global memory. The addresses are the host's.
struct Access {
  Kind kind;
  unsigned site;
  unsigned firstThread;
  unsigned lanes;
  unsigned bytes;      // for each lane
  unsigned alignment;  // what a GPU demands of each address: a power of two
  // Lane i uses addresses[i]. If that is null, it uses address + i * stride.
  const Word* addresses;
  Word address;
  Word stride;
  // Lane i writes the bytes at values + i * valueStride. If this is null and there is one lane, the
  // checker reads them from memory afterwards: at the second read from now, or at the next call of
  // any other kind. If it is null and there are more, they differ from every other value.
  const void* values;
  unsigned valueStride;
};

// A plain read by threads that are next to each other in one warp. It takes only two stores.
struct Read {
  static constexpr unsigned kAdjacent = 0x80;

  // `bytes` is the size of each thread's read, and also its alignment. `others` more threads follow
  // the first. They use the same address, or with kAdjacent added, the bytes that come next.
  __attribute__((always_inline)) static Read of(Word address, unsigned site, unsigned firstThread,
                                                unsigned bytes, unsigned others) {
    return {address, site | Word{firstThread} << 32 | Word{bytes | others << 8} << 48};
  }

  unsigned site() const { return static_cast<unsigned>(rest); }
  unsigned firstThread() const { return rest >> 32 & 0xffff; }
  unsigned form() const { return rest >> 48; }  // the three below
  unsigned bytes() const { return rest >> 48 & 0xff; }
  unsigned others() const { return rest >> 56 & ~kAdjacent; }
  bool isAdjacent() const { return rest >> 56 >= kAdjacent; }

  Word address;
  Word rest;
};

// A static __shared__ variable, or a local array. Its name may be empty.
struct Array {
  const char* name;
  Word start;
  Word bytes;
};

enum class Scope : unsigned char { Block, Device };

// Each OS thread has its own. The module finds it in its Work.
struct Checker {
  // Gives the static shared variables, in order of address, and the range that holds them and the
  // gaps round them. Call it before a block's first access. Later calls of a launch are ignored.
  void (*declareShared)(Checker*, Word start, Word bytes, const Array* arrays, unsigned count);

  void (*access)(Checker*, const Access*);
  // Call it before a Read is added, if `nextRead` has reached `endOfReads`.
  void (*makeRoom)(Checker*);
  // Reports the first lane's access to local memory if it is misaligned, or strays from `array`.
  void (*accessLocal)(Checker*, const Access*, const Array* array);

  // A thread reaches __syncthreads. This may be left out if all are sure to be at the same one.
  void (*arrive)(Checker*, unsigned site, unsigned thread);
  // Call this once when all have arrived or exited, before any goes on.
  void (*passBarrier)(Checker*);
  // The same for __syncwarp. `firstThread` starts a warp. The lanes may include absent threads.
  void (*passWarpBarrier)(Checker*, unsigned firstThread, unsigned lanes);
  void (*fence)(Checker*, unsigned firstThread, unsigned lanes, Scope scope);
  // For a named barrier or an mbarrier, which `key` tells from the block's others. Lanes release it
  // as they arrive, and acquire it once their wait is over. `firstThread` starts a warp, or else
  // there is one lane.
  void (*release)(Checker*, unsigned firstThread, unsigned lanes, Word key);
  void (*acquire)(Checker*, unsigned firstThread, unsigned lanes, Word key);
  // malloc has just returned these bytes, so their earlier uses are forgotten.
  void (*allocated)(Checker*, Word address, Word bytes);

  // Most accesses are plain reads, and a call for each would take most of the time. So they may be
  // added here instead. The checker takes them up before anything that could order them.
  Read* nextRead;
  Read* endOfReads;
};

}  // namespace offload_abi::check
