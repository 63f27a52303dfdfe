#include "check/access-checker.h"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

namespace offload::check {
namespace {

using Kind = Violation::Kind;
template <Use use>
using Known = std::integral_constant<Use, use>;

uintptr_t startOfLine(uintptr_t address) { return address - address % kLineBytes; }

// Returns the first byte of an element that is wholly among `unwritten`, or kLineBytes. The rest of
// a partly written one may be a struct's padding.
unsigned firstUnwritten(const Record& record, Bytes unwritten) {
  while (unwritten != 0) {
    const Bytes element = record.elementAt(firstOf(unwritten));
    if ((element & ~unwritten) == 0) return firstOf(element);
    unwritten &= ~element;
  }
  return kLineBytes;
}

// Returns those of the bytes that nothing had written before this access.
Bytes findUnwritten(const Extent& extent, uintptr_t address, Bytes bytes, bool isWritten) {
  if (extent.written == nullptr) return 0;
  std::atomic<Bytes>& written = extent.written[(address - extent.writtenFrom) / kLineBytes];
  const Bytes unwritten = bytes & ~written.load(std::memory_order_relaxed);
  if (unwritten != 0 && isWritten) written.fetch_or(unwritten);
  return unwritten;
}

bool isSettled(const Line& line, Bytes bytes) {
  return (bytes & ~line.settled.load(std::memory_order_relaxed)) == 0;
}

void setSettled(Line& line, Use use, Bytes used, Bytes settled) {
  const Bytes before = line.settled.load(std::memory_order_relaxed);
  const Bytes after = isWrite(use) ? before & ~used : use == Use::Read ? before | settled : before;
  line.settled.store(after, std::memory_order_relaxed);
}

}  // namespace

void AccessChecker::checkReads(const Read* first, const Read* end) {
  while (first != end) {
    const SharedShadow* const shared = fitsLog(*first) ? windowOf(first->address) : nullptr;
    const Read* const left = shared != nullptr ? log_.take(first, end, *shared, ordering_) : first;
    if (left == first) {
      checkRead(*first++);
    } else {
      first = left;
    }
  }
}

void AccessChecker::recordLoggedReads() {
  for (const Read& read : log_) {
    SharedLine& line = *findShared(read.address);
    line.loggedSince = line.loggedWholeSince = 0;
    checkRead(read);
  }
  log_.clear();
}

void AccessChecker::checkRead(const Read& read) {
  const bool isEach = read.isAdjacent();
  Span span{read.address,
            totalBytesOf(read),
            read.site(),
            read.firstThread(),
            Use::Read,
            isEach ? firstOf(read.bytes()) : kLineShift,
            isEach ? 0U : read.others()};
  if (isAligned(read)) return checkAs(span, Known<Use::Read>());
  // A record's elements are aligned, so each thread goes by itself.
  reportMisaligned(span, read.bytes());
  const uintptr_t end = span.start + span.bytes;
  span.bytes = read.bytes();
  span.shift = kLineShift;
  for (; span.start != end; span.start += read.bytes(), span.thread++) check(span);
}

// Plain reads and writes have code of their own, in which most tests of the use fold away.
void AccessChecker::check(const Span& span) {
  if (span.use == Use::Read) return checkAs(span, Known<Use::Read>());
  if (span.use == Use::Write) return checkAs(span, Known<Use::Write>());
  checkAs(span, span.use);
}

template <class KnownUse>
void AccessChecker::checkAs(const Span& span, KnownUse use) {
  const uintptr_t end = span.start + span.bytes;
  if (span.start >= GlobalShadow::kEndOfAddresses || end < span.start) return;
  const SharedShadow* const shared = windowOf(span.start);
  if (shared == nullptr) return checkGlobal(span, use);
  uintptr_t start = span.start;
  if constexpr (!std::is_enum_v<KnownUse>) {
    if (span.bytes >= kLineBytes) start = recordWholeLines<KnownUse::value>(span, shared->lines());
  }
  if constexpr (std::is_same_v<KnownUse, Known<Use::Write>>) {
    if (span.shift == kLineShift && extendRecord(span, *shared)) return;
  }
  if (start != end) checkShared(span, start, use, *shared);
}

// A warp mostly takes whole lines that nothing has used since the barrier, or updates those that it
// has just read. That can show nothing, so this only records it. Returns where it had to stop.
template <Use use>
uintptr_t AccessChecker::recordWholeLines(const Span& span, SharedLines lines) {
  constexpr Bytes kAll = ~Bytes{0};
  uintptr_t address = span.start;
  if (address % kLineBytes != 0 || (use == Use::Write && span.values == nullptr)) return address;
  const uint64_t barrierTime = ordering_.barrierTime();
  const uintptr_t end = startOfLine(address + span.bytes);
  for (; address != end && lines.has(address); address += kLineBytes) {
    SharedLine& line = lines.at(address);
    const Record record = recordOf(span, use, address, kAll);
    const unsigned count = line.since == barrierTime ? line.count : 0;
    if (line.loggedSince == barrierTime || count >= line.capacity) break;
    if constexpr (use == Use::Read) {
      if (count != 0 || line.since < ordering_.blockTime() || line.written != kAll) break;
    } else {
      if (count > 1 || line.usable != kAll || line.values == nullptr) break;
      if (count == 1 && !record.isUpdateOf(line.records[0], kAll)) break;
      line.written = kAll;
      line.settledInWarp = 0;
      std::memcpy(line.values, span.valuesAt(address), kLineBytes);
    }
    line.since = barrierTime;
    line.settled.store(0, std::memory_order_relaxed);
    line.records[count] = record.copy();
    line.count = count + 1;
  }
  return address;
}

// Threads that run one at a time mostly write a line element by element, and so need one record.
bool AccessChecker::extendRecord(const Span& span, const SharedShadow& shadow) {
  SharedLine* const line = shadow.find(span.start);
  if (line == nullptr || line->since != ordering_.barrierTime() || line->count != 1) return false;
  Record& record = line->records[0];
  const unsigned byte = span.start % kLineBytes;
  const bool isNext = record.use == Use::Write && record.site == span.site &&
                      record.time == ordering_.now() && record.shift == 2 && span.bytes == 4 &&
                      byte % 4 == 0 && record.threadAt(byte) == span.thread;
  const Bytes bytes = Bytes{0xf} << byte;
  if (!isNext || span.values == nullptr || (bytes & (record.bytes | ~line->usable)) != 0)
    return false;
  record.bytes |= bytes;
  line->written |= bytes;
  std::memcpy(line->values->data() + byte, span.values, 4);
  return true;
}

template <class KnownUse>
void AccessChecker::checkShared(const Span& span, uintptr_t start, KnownUse use,
                                const SharedShadow& shadow) {
  const uintptr_t end = span.start + span.bytes;
  bool isAllUnwritten = start == span.start;
  for (uintptr_t address = start, next = 0; address < end; address = next) {
    next = std::min(end, startOfLine(address) + kLineBytes);
    const Bytes bytes = bytesAt(address % kLineBytes, next - address);
    SharedLine* const line = shadow.find(address);
    if (line != nullptr && line->since != ordering_.barrierTime()) renew(*line, shadow);
    const Bytes outside = line == nullptr ? bytes : bytes & ~line->usable;
    const Bytes unwritten = line == nullptr || outside != 0 ? 0 : bytes & ~line->written;
    if (line != nullptr && isWrite(use)) line->written |= bytes & line->usable;
    isAllUnwritten &= unwritten == bytes;
    if (line == nullptr || outside != 0) {
      reportAt(Kind::Overrun, span, startOfLine(address) + firstOf(outside));
      // The other lanes may be in bounds, but a wild size must not cost a step for each line.
      if (line == nullptr && span.shift == kLineShift) return;
      continue;
    }
    const bool isRead = use == Use::Read;
    if (isRead && !ordering_.isPartial() &&
        (isSettled(*line, bytes) ||
         ((bytes & ~line->settledInWarp) == 0 && line->warpStamp == warpStampOf(span))))
      continue;

    const Record record = recordOf(span, use, address, bytes);
    const Unordered others = finder_.add(*line, record, span.valuesAt(address));
    setSettled(*line, use, bytes, others.acrossWarps & ~unwritten);
    if (isWrite(use)) line->settledInWarp &= ~bytes;
    if (isRead && others.bytes != 0) settleInWarp(*line, span, others.bytes & ~unwritten);
    conclude(span, address, record, unwritten);
  }
  if (isAllUnwritten) reportIfWhollyUnwritten(span);
}

// The checker's work between two loads keeps the processor from overlapping their cache misses. So
// this guesses that a place in the kernel will go on with the same stride.
inline void AccessChecker::prefetchAfter(const Span& read) {
  constexpr uintptr_t kStridesAhead = 3;
  uintptr_t& last = lastReads_[read.site % lastReads_.size()];
  const uintptr_t stride = read.start - std::exchange(last, read.start);
  const uintptr_t ahead = read.start + kStridesAhead * stride;
  // The processor foresees short strides by itself.
  if (stride <= 2 * uintptr_t{kLineBytes} || ahead >= GlobalShadow::kEndOfAddresses) return;
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));
  __builtin_prefetch(common_.shadow.find(ahead));
}

template <class KnownUse>
void AccessChecker::checkGlobal(const Span& span, KnownUse use) {
  if (use == Use::Read && span.shift != kLineShift) prefetchAfter(span);
  const uintptr_t end = span.start + span.bytes;
  bool isAllUnwritten = true;
  for (uintptr_t address = span.start, next = 0; address < end; address = next) {
    next = std::min(end, startOfLine(address) + kLineBytes);
    Line* line = common_.shadow.find(address);
    if (use == Use::Read && line != nullptr && !ordering_.isPartial() &&
        isSettled(*line, bytesAt(address % kLineBytes, next - address))) {
      isAllUnwritten = false;
      continue;
    }
    const Extent& extent = extentAt(address);
    if (extent.kind != Extent::Kind::Usable) {
      reportAt(extent.kind == Extent::Kind::Freed ? Kind::Freed : Kind::Overrun, span, address);
      if (span.shift == kLineShift) return;
      next = std::min(end, extent.end);
      continue;
    }
    next = std::min(next, extent.end);
    const Bytes bytes = bytesAt(address % kLineBytes, next - address);
    const Bytes unwritten = findUnwritten(extent, address, bytes, isWrite(use));
    isAllUnwritten &= unwritten == bytes;

    const Record record = recordOf(span, use, address, bytes);
    if (line == nullptr) line = &common_.shadow.obtain(address, space_);
    {
      const LineLock lock(*line);
      const Unordered others = finder_.add(*line, record, span.valuesAt(address));
      setSettled(*line, use, bytes, others.acrossBlocks & ~unwritten);
    }
    conclude(span, address, record, unwritten);
  }
  if (isAllUnwritten) reportIfWhollyUnwritten(span);
}

inline void AccessChecker::renew(SharedLine& line, const SharedShadow& shadow) {
  if (line.loggedSince == ordering_.barrierTime()) {
    recordLoggedReads();
  } else {
    shadow.renew(line, ordering_.blockTime(), ordering_.barrierTime());
  }
}

void AccessChecker::settleInWarp(SharedLine& line, const Span& span, Bytes bytes) const {
  const uint64_t stamp = warpStampOf(span);
  if (line.warpStamp != stamp) line.settledInWarp = 0;
  line.warpStamp = stamp;
  if (stamp != 0) line.settledInWarp |= bytes;
}

// Reports what is wrong with the part of a span that has just been added to a line.
__attribute__((always_inline)) inline void AccessChecker::conclude(const Span& span,
                                                                   uintptr_t address,
                                                                   const Record& record,
                                                                   Bytes unwritten) {
  if (!finder_.suspects.empty()) judgeSuspects(record.copy(), startOfLine(address));
  if (unwritten == 0 || !span.needsValue || span.shift == kLineShift) return;
  const unsigned byte = firstUnwritten(record.copy(), unwritten);
  if (byte != kLineBytes) reportAt(Kind::Unwritten, span, startOfLine(address) + byte);
}

// One thread's read may take several lines, so it is judged as a whole.
inline void AccessChecker::reportIfWhollyUnwritten(const Span& span) {
  if (span.needsValue && span.shift == kLineShift && span.bytes != 0) {
    reportAt(Kind::Unwritten, span, span.start);
  }
}

const Extent& AccessChecker::extentAt(uintptr_t address) {
  for (const Extent& extent : extents_) {
    if (address - extent.start < extent.end - extent.start) return extent;
  }
  return extents_[oldestExtent_++ % extents_.size()] = common_.memory.find(address);
}

void AccessChecker::judgeSuspects(const Record& later, uintptr_t lineStart) {
  const auto findRace = [&](const Record& earlier, unsigned byte) {
    const uintptr_t address = lineStart + byte;
    for (const unsigned thread : later.threadsAt(byte)) {
      // The thread that draws the last ticket from a counter has seen every other, and may reset
      // it. Within a block and with no fence, a missing barrier is far more likely.
      const bool isReset = later.use == Use::Write && earlier.use == Use::Atomic &&
                           ordering_.lastAtomicOf(thread) == address &&
                           (earlier.block != later.block || ordering_.hasFenced(thread));
      for (const unsigned other : earlier.threadsAt(byte)) {
        if (isReset || ordering_.isOrdered(earlier, other, thread)) continue;
        report({Kind::Race, Deed{later.site, later.block, thread, later.use},
                Deed{earlier.site, earlier.block, other, earlier.use}, address});
        return true;
      }
    }
    return false;
  };
  for (auto [earlier, bytes] : finder_.suspects) {
    if (!isNew(Kind::Race, later.site, earlier.site)) continue;
    while (bytes != 0 && !findRace(earlier, firstOf(bytes))) {
      bytes &= ~(earlier.elementAt(firstOf(bytes)) & later.elementAt(firstOf(bytes)));
    }
  }
  finder_.suspects.clear();
}

void AccessChecker::reportAt(Kind kind, const Span& span, uintptr_t address) {
  if (!isNew(kind, span.site)) return;
  report({kind, {span.site, ordering_.block(), span.threadAt(address), span.use}, {}, address});
}

void AccessChecker::reportMisaligned(const Span& span, unsigned alignment) {
  if (!isNew(Kind::Misaligned, span.site)) return;
  const Deed deed{span.site, ordering_.block(), span.thread, span.use};
  report({Kind::Misaligned, deed, {}, span.start, Space::Global, {}, alignment});
}

void AccessChecker::report(Violation violation) {
  const Violations::Key key{violation.kind, violation.deed.site,
                            violation.earlier ? violation.earlier->site : 0};
  reported_.insert(key);
  if (violation.space != Space::Local && violation.kind != Kind::DivergentBarrier)
    locate(violation);
  common_.violations.add(key, violation);
}

void AccessChecker::locate(Violation& violation) {
  const uintptr_t address = violation.address;
  const GlobalArray* array = nullptr;
  if (statics.contains(address)) {
    violation.space = Space::Shared;
    array = statics.nearest(address);
  } else if (dynamic.contains(address)) {
    violation.space = Space::DynamicShared;
    array = dynamic.nearest(address);
  } else {
    array = common_.memory.find(address).array;
  }
  if (array != nullptr) violation.array = *array;
}

void AccessChecker::noteSeed(uint32_t site) {
  if (seeds_.insert(site).second) common_.violations.addSeed(site);
}

void AccessChecker::noteSeedIn(uintptr_t address, unsigned thread) {
  Line* line = findShared(address);
  if (line != nullptr) recordLoggedReads();
  if (line == nullptr) line = common_.shadow.find(address);
  if (line == nullptr) return;
  const LineLock lock(*line);
  const unsigned byte = address % kLineBytes;
  for (const Record& record : *line) {
    const bool isOwn = record.block == ordering_.block() && record.threadAt(byte) == thread &&
                       record.time >= ordering_.barrierTime();
    if (record.use == Use::Read && (record.bytes >> byte & 1) != 0 && isOwn) noteSeed(record.site);
  }
}

void AccessChecker::forget(uintptr_t start, uint64_t bytes) {
  if (start == 0) return;
  for (uintptr_t address = start, next = 0; address < start + bytes; address = next) {
    next = std::min<uintptr_t>(start + bytes, startOfLine(address) + kLineBytes);
    Line* line = common_.shadow.find(address);
    if (line == nullptr) continue;
    const LineLock lock(*line);
    const Bytes forgotten = bytesAt(address % kLineBytes, next - address);
    for (Record& record : *line) record.bytes &= ~forgotten;
    line->dropEmpty();
    setSettled(*line, Use::Write, forgotten, 0);
  }
}

}  // namespace offload::check
