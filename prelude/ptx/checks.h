// Tells the checker of loads, stores and barriers. None of this changes the trail.
#pragma once

#include "../check-abi.h"
#include "launch.h"

namespace checks {

using offload_abi::check::Access, offload_abi::check::Array, offload_abi::check::Kind;
using offload_abi::check::Checker, offload_abi::check::Read, offload_abi::check::Scope;

enum class Space : u8 { Shared, Global, Local, Generic };

// Each lane moves `count` elements of `bytes` each.
struct Form {
  Kind kind;
  Space space;
  u8 bytes, count;

  constexpr u32 size() const { return bytes * count; }
};

constexpr u32 kWidestAccess = 32;
// lib/ptx/passes/expand-calls.ts adds this to the local memory of each thread.
constexpr u64 kSlackAfterThread = 256;

// If the kernel uses no dynamic shared memory, even a far overrun is of a static variable.
OFFLOAD_INLINE void declareShared(Work* work, const Array* arrays, u32 count, bool usesDynamic) {
  using offload_abi::ptx::kCheckedMargin, offload_abi::ptx::kCheckedStaticEnd;
  const u64 end = usesDynamic ? kCheckedStaticEnd : kSharedWindow + kCheckedMargin;
  work->checker->declareShared(work->checker, (u64)work->shared - kCheckedMargin,
                               kCheckedMargin + end, arrays, count);
}

OFFLOAD_INLINE void arrive(Work* work, u32 site, u32 lanes) {
  work->checker->arrive(work->checker, site, work->trail.firstThread + __builtin_ctz(lanes));
}

OFFLOAD_INLINE void passBarrier(Work* work) { work->checker->passBarrier(work->checker); }

// An access that has no addresses yet.
OFFLOAD_INLINE Access describe(const Work* work, Kind kind, u32 site, u32 lanes, u32 bytes) {
  return {kind, site, work->trail.firstThread, lanes, bytes, bytes};
}

OFFLOAD_INLINE void addRead(Work* work, u64 address, u32 site, u32 lane, u32 bytes, u32 others) {
  Checker* const checker = work->checker;
  if (!OFFLOAD_LIKELY(checker->nextRead != checker->endOfReads)) checker->makeRoom(checker);
  *checker->nextRead++ = Read::of(address, site, work->trail.firstThread + lane, bytes, others);
}

// The lanes between the first and the last would show no race that those two do not.
OFFLOAD_INLINE void readSame(Work* work, Form form, u32 site, u32 lanes, u64 address) {
  if (lanes == 0) return;
  const u32 first = __builtin_ctz(lanes), last = 31 - __builtin_clz(lanes);
  addRead(work, address, site, first, form.size(), last - first);
}

OFFLOAD_OUTLINE void readSome(Work* work, u32 bytes, u32 site, u32 lanes, u64 address) {
  Access access = describe(work, Kind::Read, site, lanes, bytes);
  access.address = address, access.stride = bytes;
  work->checker->access(work->checker, &access);
}

OFFLOAD_INLINE void readAdjacent(Work* work, Form form, u32 site, u32 lanes, u64 address) {
  const bool areFirstLanes = lanes != 0 && (lanes & (lanes + 1)) == 0;
  if (!OFFLOAD_LIKELY(areFirstLanes)) return readSome(work, form.size(), site, lanes, address);
  addRead(work, address, site, 0, form.size(), Read::kAdjacent + 31 - __builtin_clz(lanes));
}

// The array starts so many bytes into the frame.
OFFLOAD_INLINE bool strays(u64 address, u32 bytes, u64 frame, const Array& array) {
  const u64 offset = address - frame - array.start;
  return !OFFLOAD_LIKELY(offset < array.bytes && offset + bytes <= array.bytes &&
                         (address & (bytes - 1)) == 0);
}

OFFLOAD_COLD void reportLocal(Work* work, Access access, u32 lane, u64 address, Array array) {
  access.firstThread += lane;
  access.lanes = 1;
  access.addresses = nullptr;
  access.address = address;
  work->checker->accessLocal(work->checker, &access, &array);
}

// `io` holds the addresses, and then the frames.
OFFLOAD_OUTLINE void inArray(Work* work, Form form, u32 site, u32 lanes, s64 offset,
                             const Lanes* io, const Array& array) {
  OFFLOAD_EACH_BIT(lane, lanes) {
    const u64 address = io[0].wide[lane] + offset, frame = io[1].wide[lane];
    if (!strays(address, form.size(), frame, array)) continue;
    return reportLocal(work, describe(work, form.kind, site, lanes, form.size()), lane, address,
                       {array.name, frame + array.start, array.bytes});
  }
}

OFFLOAD_INLINE u64 addressOf(const Access& access, u32 lane) {
  return access.addresses ? access.addresses[lane] : access.address + lane * access.stride;
}

// With no array to go by, each lane is held to its own thread's local memory.
OFFLOAD_OUTLINE void inOwnLocal(Work* work, const Access& access, u32 lanes) {
  const u64 stride = work->localBytes / (work->block.x * work->block.y * work->block.z);
  const Array own{"", 0, stride == 0 ? 0 : stride - kSlackAfterThread};
  OFFLOAD_EACH_BIT(lane, lanes) {
    const u64 start = (u64)work->local + (access.firstThread + lane) * stride;
    const u64 address = addressOf(access, lane);
    if (strays(address, access.bytes, start, own)) {
      return reportLocal(work, access, lane, address, {"", start, own.bytes});
    }
  }
}

// Cooperative groups of several warps keep their own data here. They count on shuffles for order,
// and update bytes that nothing wrote. No user could mend that, so all their accesses count as
// exchanges.
OFFLOAD_INLINE bool isReserved(const Work* work, u64 address) {
  constexpr u32 kBytes = 1024;
  return address - (u64)work->shared - (offload_abi::ptx::kStaticShared - kBytes) < kBytes;
}

// Sends each lane's part of an access where its address belongs.
OFFLOAD_OUTLINE void tell(Work* work, Space space, Access& access) {
  if (space == Space::Local) return inOwnLocal(work, access, access.lanes);
  if (space == Space::Generic) {
    u32 local = 0, arguments = 0;
    OFFLOAD_EACH_BIT(lane, access.lanes) {
      const u64 address = addressOf(access, lane);
      const u64 inLocal = address - ((u64)work->local - kSlackRoundLocal);
      local |= u32{inLocal < work->localBytes + 2 * kSlackRoundLocal} << lane;
      arguments |= u32{address - (u64)work->arguments < kMostArgumentBytes} << lane;
    }
    if (local != 0) inOwnLocal(work, access, local);
    // The host aligns the arguments less than a GPU does.
    if (arguments != 0 && access.alignment > 8) access.alignment = 8;
    if ((access.lanes &= ~local) == 0) return;
  }
  if (isReserved(work, addressOf(access, __builtin_ctz(access.lanes))))
    access.kind = Kind::Exchange;
  work->checker->access(work->checker, &access);
}

// `values` has a register for each element of a store.
OFFLOAD_INLINE void tellWithValues(Work* work, Form form, Access& access, const Lanes* values) {
  u8 rows[32][kWidestAccess];
  const u32 inRegister = form.bytes == 8 ? 8 : 4;
  const bool isStore = form.kind == Kind::Write || form.kind == Kind::VolatileWrite;
  if (isStore && form.count == 1) {
    access.values = values, access.valueStride = inRegister;
  } else if (isStore && form.space != Space::Local) {
    OFFLOAD_EACH_BIT(lane, access.lanes) {
      for (u32 at = 0; at < form.count; at++) {
        const u8* const value = reinterpret_cast<const u8*>(values + at) + lane * inRegister;
        for (u32 byte = 0; byte < form.bytes; byte++)
          rows[lane][at * form.bytes + byte] = value[byte];
      }
    }
    access.values = rows, access.valueStride = kWidestAccess;
  }
  tell(work, form.space, access);
}

// The lanes of `wrapped` are `wrap` bytes further on, as affine.ts explains.
OFFLOAD_OUTLINE void strided(Work* work, Form form, u32 site, u32 lanes, u64 start, u64 stride,
                             u32 wrapped, u64 wrap, const Lanes* values) {
  if (!OFFLOAD_LIKELY((lanes & wrapped) == 0)) {
    if (lanes & ~wrapped) strided(work, form, site, lanes & ~wrapped, start, stride, 0, 0, values);
    lanes &= wrapped, start += wrap;
  }
  if (form.kind == Kind::Read && form.space == Space::Global && stride == form.size()) {
    return readAdjacent(work, form, site, lanes, start);
  }
  Access access = describe(work, form.kind, site, lanes, form.size());
  access.address = start, access.stride = stride;
  tellWithValues(work, form, access, values);
}

// `io` holds the addresses, and then the values of a store.
OFFLOAD_OUTLINE void scattered(Work* work, Form form, u32 site, u32 lanes, s64 offset,
                               const Lanes* io) {
  u64 addresses[32];
  for (u32 lane = 0; lane < 32; lane++) {
    const u64 shared = (u64)work->shared + (s32)io->narrow[lane];
    addresses[lane] = (form.space == Space::Shared ? shared : io->wide[lane]) + offset;
  }
  // The interpreter sends every access this way, and many are reads of one address.
  if (form.kind == Kind::Read && (form.space == Space::Shared || form.space == Space::Global)) {
    const u64 first = addresses[__builtin_ctz(lanes)];
    u32 others = lanes;
    while (others != 0 && addresses[__builtin_ctz(others)] == first) others &= others - 1;
    if (others == 0 && !isReserved(work, first)) return readSame(work, form, site, lanes, first);
  }
  Access access = describe(work, form.kind, site, lanes, form.size());
  access.addresses = addresses;
  tellWithValues(work, form, access, io + 1);
}

}  // namespace checks
