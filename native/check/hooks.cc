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
  static constexpr std::array kUses{Use::Read, Use::Write, Use::VolatileRead, Use::VolatileWrite,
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

__attribute__((always_inline)) inline Span spanOf(const Access& access, unsigned lane) {
  const AccessKind kind = access.kind;
  const bool needsValue = kind == AccessKind::Read || kind == AccessKind::VolatileRead ||
                          kind == AccessKind::Atomic || kind == AccessKind::CompareAndSwap;
  return {addressOf(access, lane),
          access.bytes,
          access.site,
          access.firstThread + lane,
          useOf(kind),
          kLineShift,
          0,
          needsValue,
          valueOf(access, lane)};
}

bool areLanesAdjacent(const Access& access) {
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

constexpr unsigned kWordBytes = 4;

// The first lanes of a warp write words that lie side by side, and their values are known.
bool isUsualWrite(const Access& access) {
  return access.lanes > 1 && (access.lanes & (access.lanes + 1)) == 0 &&
         access.kind == AccessKind::Write && access.addresses == nullptr &&
         access.values != nullptr && access.address % kWordBytes == 0 &&
         access.bytes == kWordBytes && access.alignment == kWordBytes &&
         access.stride == kWordBytes && access.valueStride == kWordBytes;
}

}  // namespace

// No exception may pass through the kernel's frames.
template <auto method, class... Arguments>
__attribute__((noinline)) void Hooks::guarded(Checker* checker, Arguments... arguments) {
  auto& hooks = *static_cast<Hooks*>(checker);
  hooks.stack_.makeSureOfRoom();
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
              guarded<&Hooks::onMakeRoom>,
              guarded<&Hooks::onAccessLocal>,
              onArrive,
              guarded<&Hooks::onPassBarrier>,
              guarded<&Hooks::onPassWarpBarrier>,
              guarded<&Hooks::onFence>,
              guarded<&Hooks::onRelease>,
              guarded<&Hooks::onAcquire>,
              guarded<&Hooks::onAllocated>,
              nullptr,
              nullptr},
      ordering_(common.releases, threads),
      accesses_(common, ordering_) {
  nextRead = reads_.begin();
  endOfReads = reads_.end();
}

void Hooks::declareDynamic(const DynamicShared& dynamic) {
  if (accesses_.dynamic.isDeclared()) return;
  accesses_.dynamic.declare(dynamic.windowStart, dynamic.windowEnd,
                            {{"", dynamic.start, dynamic.start + dynamic.bytes}});
}

void Hooks::run(uint32_t block, const LaunchCheck::RunBlock& runBlock) {
  accesses_.dropLoggedReads();
  ordering_.beginBlock(block);
  readsToWait_ = 0;
  nextRead = reads_.begin();
  firstArrival_.reset();
  try {
    runBlock(*this, block);
  } catch (...) {
    // What the block did last may show why it failed.
    finishBlock();
    throw;
  }
  finishBlock();
  if (isOutOfMemory_) throw std::bad_alloc();
}

void Hooks::finishBlock() {
  if (isOutOfMemory_ || (readsToWait_ == 0 && nextRead == reads_.begin())) return;
  const auto finish = [](void* self) { guarded<&Hooks::catchUp>(static_cast<Hooks*>(self)); };
  if (platform::runTrapping(finish, this).kind == platform::Trap::Kind::None) return;
  if (isOutOfMemory_) return;
  // The last write has a bad address, and so no value.
  accesses_.check(unfinishedWrite_);
  catchUp();
}

void Hooks::onDeclareShared(Word start, Word bytes, const Array* arrays, unsigned count) {
  if (accesses_.statics.isDeclared()) return;
  std::vector<GlobalArray> declared;
  for (const Array* array = arrays; array != arrays + count; array++) {
    declared.push_back({array->name, array->start, array->start + array->bytes});
  }
  accesses_.statics.declare(start, start + bytes, std::move(declared));
}

void Hooks::onMakeRoom() {
  beforeRead();
  endOfReads = readsToWait_ != 0 ? nextRead + 1 : reads_.end();
}

// A copy of a struct tells of its write, and then of its read, before it does either.
void Hooks::beforeRead() {
  if (readsToWait_ == 2 && nextRead == reads_.begin()) {
    readsToWait_ = 1;
  } else {
    catchUp();
  }
}

// Such a read is not the second half of a copy, unless that changes nothing.
bool Hooks::readsUnfinishedWrite(const Access& read) const {
  if (readsToWait_ == 0) return false;
  const uintptr_t start = addressOf(read, firstOf(read.lanes));
  return start < unfinishedWrite_.start + unfinishedWrite_.bytes &&
         unfinishedWrite_.start < start + read.bytes;
}

inline void Hooks::catchUp() {
  if (readsToWait_ != 0) finishWrite();
  if (nextRead != reads_.begin()) takeReads();
}

void Hooks::takeReads() {
  const Read* const end = std::exchange(nextRead, reads_.begin());
  endOfReads = reads_.end();
  lastReadAddress_ = end[-1].address;
  lastReadSite_ = end[-1].site();
  accesses_.checkReads(reads_.begin(), end);
}

void Hooks::finishWrite() {
  readsToWait_ = 0;
  // A fault must come now, and not with a line locked.
  const Span& write = unfinishedWrite_;
  const auto* values = reinterpret_cast<const volatile char*>(write.start);
  static_cast<void>(values[0] + values[write.bytes - 1]);
  unfinishedWrite_.values = reinterpret_cast<const std::byte*>(write.start);
  accesses_.check(write);
}

void Hooks::onAccess(const Access* access) {
  if (isUsualWrite(*access)) {
    catchUp();
    const unsigned bytes = kWordBytes * firstOf(uint64_t{access->lanes} + 1);
    return accesses_.check({access->address, bytes, access->site, access->firstThread, Use::Write,
                            firstOf(kWordBytes), 0, false,
                            static_cast<const std::byte*>(access->values)});
  }
  if (access->lanes == 0 || access->bytes == 0) return;
  const Use use = useOf(access->kind);
  if (isWrite(use) || readsUnfinishedWrite(*access)) {
    catchUp();
  } else {
    beforeRead();
  }
  if (isStrong(use)) {
    forEachThread(0, access->lanes, [&](unsigned lane) {
      beforeStrong(*access, addressOf(*access, lane), access->firstThread + lane);
    });
  }
  if ((access->lanes & (access->lanes - 1)) != 0 && areLanesAdjacent(*access)) {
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
inline void Hooks::accessRuns(const Access& access) {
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
  const Use use = useOf(access.kind);
  if ((addressOf(access, lane) & (access.alignment - 1)) != 0) {
    accesses_.reportMisaligned(spanOf(access, lane), access.alignment);
  }
  if (use == Use::Read) {
    lastReadAddress_ = addressOf(access, lane);
    lastReadSite_ = access.site;
  }
  // A write that releases must be in the shadow before another thread can see it.
  const bool canWait = use == Use::Write || (use == Use::VolatileWrite &&
                                             !ordering_.hasFenced(access.firstThread + lane));
  if (!canWait || access.values != nullptr || access.lanes != 1U << lane) {
    accesses_.check(spanOf(access, lane));
    return;
  }
  unfinishedWrite_ = spanOf(access, lane);
  readsToWait_ = 2;
  // Another block may soon change the value, so the next reads must not put this off.
  if (!accesses_.isShared(unfinishedWrite_.start)) endOfReads = nextRead;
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

void Hooks::onArrive(Checker* checker, unsigned site, unsigned thread) {
  const std::optional<Deed>& first = static_cast<Hooks*>(checker)->firstArrival_;
  if (!first || first->site != site) guarded<&Hooks::arriveAtNewPlace>(checker, site, thread);
}

void Hooks::arriveAtNewPlace(unsigned site, unsigned thread) {
  if (!firstArrival_) firstArrival_ = {site, ordering_.block(), thread};
  constexpr auto kKind = Violation::Kind::DivergentBarrier;
  if (site == firstArrival_->site || !accesses_.isNew(kKind, site, firstArrival_->site)) return;
  accesses_.report({kKind, {site, ordering_.block(), thread}, firstArrival_});
}

void Hooks::onPassBarrier() {
  catchUp();
  firstArrival_.reset();
  accesses_.dropLoggedReads();
  ordering_.passBarrier();
}

void Hooks::onPassWarpBarrier(unsigned firstThread, unsigned lanes) {
  catchUp();
  accesses_.recordLoggedReads();
  ordering_.passWarpBarrier(firstThread, lanes);
}

void Hooks::onFence(unsigned firstThread, unsigned lanes, offload_abi::check::Scope scope) {
  catchUp();
  accesses_.recordLoggedReads();
  forEachThread(firstThread, lanes, [&](unsigned thread) { ordering_.fence(thread, scope); });
}

void Hooks::onRelease(unsigned firstThread, unsigned lanes, Word key) {
  catchUp();
  accesses_.recordLoggedReads();
  ordering_.release(firstThread, lanes, key);
}

void Hooks::onAcquire(unsigned firstThread, unsigned lanes, Word key) {
  catchUp();
  ordering_.acquire(firstThread, lanes, key);
}

void Hooks::onAllocated(Word address, Word bytes) {
  catchUp();
  accesses_.forget(address, bytes);
}

}  // namespace offload::check
