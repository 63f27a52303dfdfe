#include "check/hooks.h"

#include <array>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include "platform/traps.h"

namespace offload::check {
namespace {

using AccessKind = offload_abi::check::Kind;
using offload_abi::check::Access;

// The widest vector that a lane loads or stores.
constexpr unsigned kWidestElement = 32;

Use useOf(AccessKind kind) {
  constexpr std::array kUses{Use::Read, Use::Write, Use::VolatileRead, Use::VolatileWrite,
                             Use::Read};
  return kind < AccessKind::Atomic ? kUses[static_cast<size_t>(kind)] : Use::Atomic;
}

uintptr_t addressOf(const Access& access, unsigned lane) {
  return access.addresses != nullptr ? access.addresses[lane]
                                     : access.address + lane * access.stride;
}

const std::byte* valueOf(const Access& access, unsigned lane) {
  if (access.values == nullptr) return nullptr;
  return static_cast<const std::byte*>(access.values) + size_t{lane} * access.valueStride;
}

Span spanOf(const Access& access, unsigned lane) {
  Span span{addressOf(access, lane), access.bytes, access.site, access.firstThread + lane,
            useOf(access.kind)};
  span.needsValue |= access.kind == AccessKind::Atomic || access.kind == AccessKind::CompareAndSwap;
  span.needsValue &= access.kind != AccessKind::ReadAhead;
  span.values = valueOf(access, lane);
  return span;
}

bool isAdjacent(const Access& access) {
  const unsigned bytes = access.bytes;
  if (bytes == 0 || bytes > kWidestElement || (bytes & (bytes - 1)) != 0) return false;
  const unsigned first = firstOf(access.lanes);
  const uintptr_t start = addressOf(access, first);
  if ((start & (bytes - 1)) != 0 || access.alignment > bytes) return false;
  if (access.addresses == nullptr) return access.stride == bytes;
  uintptr_t strays = 0;
  forEachThread(0, access.lanes, [&](unsigned lane) {
    strays |= access.addresses[lane] ^ (start + uintptr_t{lane - first} * bytes);
  });
  return strays == 0;
}

// A kernel whose stack is nearly full must fault here, and not later with a lock held.
__attribute__((noinline, no_sanitize("address"))) void probeStack() {
  std::array<volatile char, 32 << 10> room;
  room[0] = 0;
}

}  // namespace

// No exception may pass through the kernel's frames.
template <auto method, class... Arguments>
__attribute__((noinline)) void Hooks::guarded(Checker* checker, Arguments... arguments) {
  auto& hooks = *static_cast<Hooks*>(checker);
  probeStack();
  try {
    (hooks.*method)(arguments...);
    return;
  } catch (const std::bad_alloc&) {
    hooks.isOutOfMemory_ = true;
  }
  platform::leaveTrapping();
}

Hooks::Hooks(Common& common, unsigned threads)
    : Checker{guarded<&Hooks::onDeclareShared>,
              guarded<&Hooks::onAccess>,
              onRead,
              onReadSame,
              onReadAdjacent,
              guarded<&Hooks::onAccessLocal>,
              guarded<&Hooks::onArrive>,
              guarded<&Hooks::onPassBarrier>,
              guarded<&Hooks::onPassWarpBarrier>,
              guarded<&Hooks::onFence>,
              guarded<&Hooks::onRelease>,
              guarded<&Hooks::onAcquire>,
              guarded<&Hooks::onAllocated>},
      ordering_(common.releases, threads),
      accesses_(common, ordering_) {}

void Hooks::declareDynamic(const DynamicShared& dynamic) {
  if (accesses_.dynamic.isDeclared()) return;
  accesses_.dynamic.declare(dynamic.windowStart, dynamic.windowEnd,
                            {{"", dynamic.start, dynamic.start + dynamic.bytes}});
}

void Hooks::run(uint32_t block, const LaunchCheck::RunBlock& runBlock) {
  ordering_.beginBlock(block);
  readsToWait_ = 0;
  firstArrival_.reset();
  runBlock(*this, block);
  if (readsToWait_ != 0 && !isOutOfMemory_) {
    // A block that was abandoned may not have made its last write, whose address may be bad.
    const auto finish = [](void* self) { guarded<&Hooks::finishWrite>(static_cast<Hooks*>(self)); };
    platform::runTrapping(finish, this);
  }
  if (isOutOfMemory_) throw std::bad_alloc();
}

void Hooks::onDeclareShared(Word start, Word bytes, const Array* arrays, unsigned count) {
  if (accesses_.statics.isDeclared()) return;
  std::vector<GlobalArray> declared;
  for (const Array* array = arrays; array != arrays + count; array++) {
    declared.push_back({array->name, array->start, array->start + array->bytes});
  }
  accesses_.statics.declare(start, start + bytes, std::move(declared));
}

inline bool Hooks::tryRead(const Span& span) {
  return readsToWait_ == 0 && accesses_.tryRead(span);
}

void Hooks::onRead(Checker* checker, Word address, unsigned bytes, unsigned site, unsigned thread) {
  auto& hooks = *static_cast<Hooks*>(checker);
  hooks.lastReadAddress_ = address;
  hooks.lastReadSite_ = site;
  if ((address & (bytes - 1)) == 0 && hooks.tryRead({address, bytes, site, thread, Use::Read}))
    return;
  guarded<&Hooks::readSlowly>(checker, address, bytes, site, thread, 0U);
}

void Hooks::onReadSame(Checker* checker, Word address, unsigned bytes, unsigned site,
                       unsigned firstThread, unsigned lanes) {
  if (lanes == 0) return;
  auto& hooks = *static_cast<Hooks*>(checker);
  hooks.lastReadAddress_ = address;
  hooks.lastReadSite_ = site;
  const unsigned thread = firstThread + firstOf(lanes);
  const auto partner = static_cast<uint8_t>(lastOf(lanes) - firstOf(lanes));
  const Span span{address, bytes, site, thread, Use::Read, kLineShift, partner};
  if ((address & (bytes - 1)) == 0 && hooks.tryRead(span)) return;
  guarded<&Hooks::readSlowly>(checker, address, bytes, site, thread, unsigned{partner});
}

void Hooks::onReadAdjacent(Checker* checker, Word address, unsigned bytes, unsigned site,
                           unsigned firstThread, unsigned lanes) {
  const bool areFirstLanes = lanes != 0 && (lanes & (lanes + 1)) == 0;
  if (areFirstLanes && (address & (bytes - 1)) == 0) {
    const uint64_t total = uint64_t{lastOf(lanes) + 1} * bytes;
    const auto shift = static_cast<uint8_t>(firstOf(bytes));
    if (address % kLineBytes + total <= kLineBytes &&
        static_cast<Hooks*>(checker)->tryRead(
            {address, total, site, firstThread, Use::Read, shift})) {
      return;
    }
  }
  guarded<&Hooks::readAdjacentSlowly>(checker, address, bytes, site, firstThread, lanes);
}

void Hooks::readSlowly(Word address, unsigned bytes, unsigned site, unsigned thread,
                       unsigned partner) {
  beforeRead();
  const Span span{
      address, bytes, site, thread, Use::Read, kLineShift, static_cast<uint8_t>(partner)};
  if ((address & (bytes - 1)) != 0) accesses_.reportMisaligned(span, bytes);
  accesses_.check(span);
}

void Hooks::readAdjacentSlowly(Word address, unsigned bytes, unsigned site, unsigned firstThread,
                               unsigned lanes) {
  const Access access{AccessKind::Read, site,    firstThread, lanes,   bytes, bytes,
                      nullptr,          address, bytes,       nullptr, 0};
  onAccess(&access);
}

// A copy of a struct tells of its write, and then of its read, before it does either.
void Hooks::beforeRead() {
  if (readsToWait_ == 1) finishWrite();
  if (readsToWait_ != 0) readsToWait_--;
}

void Hooks::finishWrite() {
  if (std::exchange(readsToWait_, 0) == 0) return;
  // A fault must come now, and not with a line locked.
  const Span& write = unfinishedWrite_;
  const auto* values = reinterpret_cast<const volatile char*>(write.start);
  static_cast<void>(values[0] + values[write.bytes - 1]);
  unfinishedWrite_.values = reinterpret_cast<const std::byte*>(write.start);
  accesses_.check(write, AccessChecker::kRaces);
}

void Hooks::onAccess(const Access* access) {
  if (access->lanes == 0 || access->bytes == 0) return;
  const Use use = useOf(access->kind);
  if (isWrite(use)) {
    finishWrite();
  } else {
    beforeRead();
  }
  if (isStrong(use)) {
    forEachThread(0, access->lanes, [&](unsigned lane) {
      beforeStrong(*access, addressOf(*access, lane), access->firstThread + lane);
    });
  }
  if ((access->lanes & (access->lanes - 1)) != 0 && isAdjacent(*access)) {
    accessRuns(*access);
  } else {
    forEachThread(0, access->lanes, [&](unsigned lane) { accessLane(*access, lane); });
  }
}

void Hooks::beforeStrong(const Access& access, uintptr_t address, unsigned thread) {
  if (access.kind == AccessKind::CompareAndSwap) {
    if (address == lastReadAddress_) accesses_.noteSeed(lastReadSite_);
    accesses_.noteSeedIn(address, thread);
  }
  if (access.kind != AccessKind::VolatileRead) {
    ordering_.beforeStrongWrite(thread, address, accesses_.isShared(address));
  }
  if (access.kind != AccessKind::VolatileWrite) {
    ordering_.beforeStrongRead(thread, address, access.kind != AccessKind::VolatileRead);
  }
}

// Each run of active lanes is one span.
void Hooks::accessRuns(const Access& access) {
  std::array<std::byte, size_t{kWarpSize} * kWidestElement> packed;
  for (uint64_t lanes = access.lanes; lanes != 0;) {
    const unsigned first = firstOf(lanes);
    const unsigned count = firstOf(~(lanes >> first));
    lanes &= ~bytesAt(first, count);
    Span span = spanOf(access, first);
    span.bytes *= count;
    span.shift = firstOf(access.bytes);
    if (span.values != nullptr && access.valueStride != access.bytes) {
      for (size_t at = 0; at < count; at++) {
        std::memcpy(&packed[at * access.bytes], valueOf(access, first + at), access.bytes);
      }
      span.values = packed.data();
    }
    accesses_.check(span);
  }
}

void Hooks::accessLane(const Access& access, unsigned lane) {
  const Span span = spanOf(access, lane);
  if ((span.start & (access.alignment - 1)) != 0)
    accesses_.reportMisaligned(span, access.alignment);
  if (span.use == Use::Read) {
    lastReadAddress_ = span.start;
    lastReadSite_ = span.site;
    if (span.start % kLineBytes + span.bytes <= kLineBytes && tryRead(span)) return;
  }
  const bool isAlone = access.lanes == 1U << lane;
  // A write that releases must be in the shadow before another thread can see it.
  const bool canWait = span.use == Use::Write ||
                       (span.use == Use::VolatileWrite && !ordering_.hasFenced(span.thread));
  if (canWait && span.values == nullptr && isAlone) {
    accesses_.check(span, AccessChecker::kBounds);
    unfinishedWrite_ = span;
    readsToWait_ = 2;
  } else {
    accesses_.check(span);
  }
}

void Hooks::onAccessLocal(const Access* access, const Array* array) {
  if (access->lanes == 0) return;
  const Span span = spanOf(*access, firstOf(access->lanes));
  const uintptr_t end = array->start + array->bytes;
  const bool startsInside = span.start >= array->start && span.start < end;
  const bool isOverrun = !startsInside || span.start + span.bytes > end;
  if (!isOverrun && (span.start & (access->alignment - 1)) == 0) return;
  const auto kind = isOverrun ? Violation::Kind::Overrun : Violation::Kind::Misaligned;
  if (!accesses_.isNew(kind, span.site)) return;
  accesses_.report({kind,
                    {span.site, ordering_.block(), span.thread, span.use},
                    {},
                    isOverrun && startsInside ? end : span.start,
                    Space::Local,
                    GlobalArray{array->name, array->start, end},
                    access->alignment});
}

void Hooks::onArrive(unsigned site, unsigned thread) {
  if (!firstArrival_) firstArrival_ = {site, ordering_.block(), thread};
  constexpr auto kKind = Violation::Kind::DivergentBarrier;
  if (site == firstArrival_->site || !accesses_.isNew(kKind, site, firstArrival_->site)) return;
  accesses_.report({kKind, {site, ordering_.block(), thread}, firstArrival_});
}

void Hooks::onPassBarrier() {
  finishWrite();
  firstArrival_.reset();
  ordering_.passBarrier();
}

void Hooks::onPassWarpBarrier(unsigned firstThread, unsigned lanes) {
  finishWrite();
  ordering_.passWarpBarrier(firstThread, lanes);
}

void Hooks::onFence(unsigned firstThread, unsigned lanes, offload_abi::check::Scope scope) {
  finishWrite();
  forEachThread(firstThread, lanes, [&](unsigned thread) { ordering_.fence(thread, scope); });
}

void Hooks::onRelease(unsigned firstThread, unsigned lanes, Word key) {
  finishWrite();
  ordering_.release(firstThread, lanes, key);
}

void Hooks::onAcquire(unsigned firstThread, unsigned lanes, Word key) {
  finishWrite();
  ordering_.acquire(firstThread, lanes, key);
}

void Hooks::onAllocated(Word address, Word bytes) {
  finishWrite();
  accesses_.forget(address, bytes);
}

}  // namespace offload::check
