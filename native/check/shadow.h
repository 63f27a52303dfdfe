// The shadow has a Line for each 64 bytes that kernels touch. A line lists the accesses that a
// later one might race with. Neighbouring threads mostly use neighbouring bytes, so one Record
// often stands for all of a line's readers.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace offload::check {

constexpr unsigned kLineShift = 6;
constexpr unsigned kLineBytes = 1 << kLineShift;

// A set of a line's bytes, with a bit for each.
using Bytes = uint64_t;

// `count` is from 1 to 64.
inline Bytes bytesAt(unsigned first, unsigned count) {
  return ~Bytes{0} >> (kLineBytes - count) << first;
}
inline unsigned firstOf(Bytes bytes) { return static_cast<unsigned>(__builtin_ctzll(bytes)); }
inline unsigned lastOf(Bytes bytes) { return 63 - static_cast<unsigned>(__builtin_clzll(bytes)); }

enum class Use : uint8_t {
  Read,
  VolatileRead,
  Write,
  VolatileWrite,
  Atomic,
  Replaced,  // a Write whose value is no longer there, so that no later write has the same one
};

inline bool isWrite(Use use) { return use >= Use::Write; }
inline bool hasValue(Use use) { return use == Use::Write || use == Use::VolatileWrite; }
inline bool isStrong(Use use) {
  return use == Use::VolatileRead || use == Use::VolatileWrite || use == Use::Atomic;
}

struct Record {
  Bytes bytes;
  uint64_t time;  // on its block's clock
  uint32_t block;
  uint32_t site;
  // Each thread has 2^shift bytes, and `thread` has those from byte 0. With a shift of kLineShift,
  // that one thread has them all.
  int16_t thread;
  uint8_t shift;
  // If several threads read the same bytes at once, this counts from the first to the last.
  uint8_t partner;
  Use use;

  // A plain copy makes g++ build a new record in memory and load it whole, which stalls the
  // processor. With this, it stays in registers.
  Record copy() const { return {bytes, time, block, site, thread, shift, partner, use}; }

  bool isOfOneThread() const { return ((shift ^ kLineShift) | partner) == 0; }
  unsigned threadAt(unsigned byte) const { return thread + (byte >> shift); }
  std::array<unsigned, 2> threadsAt(unsigned byte) const {
    return {threadAt(byte), threadAt(byte) + partner};
  }
  // Whether each of these bytes was used by one thread, and by the same one in `other`.
  __attribute__((always_inline)) bool hasSameThreads(const Record& other, Bytes common) const {
    if (block != other.block || (partner | other.partner) != 0) return false;
    if (shift == other.shift) return thread == other.thread;
    const unsigned only = threadAt(firstOf(common));
    return threadAt(lastOf(common)) == only && other.threadAt(firstOf(common)) == only &&
           other.threadAt(lastOf(common)) == only;
  }
  __attribute__((always_inline)) bool isUpdateOf(const Record& read, Bytes common) const {
    return use == Use::Write && read.use == Use::Read && read.hasSameThreads(*this, common);
  }
  // The bytes of the thread that has this one.
  Bytes elementAt(unsigned byte) const {
    return bytesAt(byte >> shift << shift, 1U << shift) & bytes;
  }
};

using LineValues = std::array<std::byte, kLineBytes>;

// Lines start as zeroed memory, so nothing here has a constructor.
struct Line {
  Record* records;
  LineValues* values;  // what the last write of each byte put there
  // Another plain read of these bytes could show nothing new, and need not be recorded.
  std::atomic<Bytes> settled;
  uint16_t count;
  uint16_t capacity;
  std::atomic<bool> isLocked;

  Record* begin() const { return records; }
  Record* end() const { return records + count; }
  void dropEmpty() {
    const auto isEmpty = [](const Record& record) { return record.bytes == 0; };
    count = std::remove_if(begin(), end(), isEmpty) - begin();
  }
};

}  // namespace offload::check
