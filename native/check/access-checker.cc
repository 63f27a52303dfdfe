#include "check/access-checker.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace offload::check {
namespace {

using Kind = Violation::Kind;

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

void setSettled(Line& line, Use use, Bytes used, Bytes settled) {
  const Bytes before = line.settled.load(std::memory_order_relaxed);
  const Bytes after = isWrite(use) ? before & ~used : use == Use::Read ? before | settled : before;
  line.settled.store(after, std::memory_order_relaxed);
}

}  // namespace

void AccessChecker::check(const Span& span, Steps steps) {
  const uintptr_t end = span.start + span.bytes;
  if (span.start >= GlobalShadow::kEndOfAddresses || end < span.start) return;
  const SharedShadow* shared = statics.contains(span.start)   ? &statics
                               : dynamic.contains(span.start) ? &dynamic
                                                              : nullptr;
  bool isAllUnwritten = true;
  for (uintptr_t address = span.start, next = 0; address < end; address = next) {
    next = std::min(end, startOfLine(address) + kLineBytes);
    const Extent* extent = shared != nullptr ? nullptr : &extentAt(address);
    if (extent != nullptr && extent->kind != Extent::Kind::Usable) {
      reportAt(extent->kind == Extent::Kind::Freed ? Kind::Freed : Kind::Overrun, span, address);
      // The other lanes may be in bounds, but a wild size must not cost a step for each line.
      if (span.shift == kLineShift) return;
      next = std::min(end, extent->end);
      continue;
    }
    if (shared != nullptr && span.shift == kLineShift && shared->find(address) == nullptr) {
      reportAt(Kind::Overrun, span, address);
      return;
    }
    if (extent != nullptr) next = std::min(next, extent->end);
    const Bytes bytes = bytesAt(address % kLineBytes, next - address);
    const Piece piece{span, address, recordOf(span, address, bytes),
                      span.values == nullptr ? nullptr : span.values + (address - span.start)};
    const Bytes unwritten =
        shared != nullptr ? checkShared(*shared, piece, steps) : checkGlobal(*extent, piece, steps);
    if (!finder_.suspects.empty()) judgeSuspects(piece);
    isAllUnwritten &= unwritten == bytes;
    if (unwritten == 0 || !span.needsValue || span.shift == kLineShift) continue;
    const unsigned byte = firstUnwritten(piece.record, unwritten);
    if (byte != kLineBytes) reportAt(Kind::Unwritten, span, startOfLine(address) + byte);
  }
  if (isAllUnwritten && span.needsValue && span.shift == kLineShift && span.bytes != 0) {
    reportAt(Kind::Unwritten, span, span.start);
  }
}

Bytes AccessChecker::checkShared(const SharedShadow& shadow, const Piece& piece, Steps steps) {
  const Record& record = piece.record;
  SharedLine* line = shadow.find(piece.address);
  if (line != nullptr && line->since != ordering_.barrierTime()) {
    shadow.renew(*line, ordering_.blockTime(), ordering_.barrierTime());
  }
  if (const Bytes outside = line == nullptr ? record.bytes : record.bytes & ~line->usable) {
    reportAt(Kind::Overrun, piece.span, startOfLine(piece.address) + firstOf(outside));
    // The rest of the piece may be the first write of its bytes.
    if (line != nullptr && isWrite(record.use)) line->written |= record.bytes & line->usable;
    return 0;
  }
  const Bytes unwritten = record.bytes & ~line->written;
  if (isWrite(record.use)) line->written |= record.bytes;
  if ((steps & kRaces) == 0) return unwritten;

  line->fresh &= ~record.bytes;
  const Unordered others = finder_.add(*line, record, piece.values);
  setSettled(*line, record.use, record.bytes, others.acrossWarps & ~unwritten);
  if (isWrite(record.use)) line->settledInWarp &= ~record.bytes;
  if (record.use == Use::Read && others.bytes != 0) {
    const uint64_t stamp = warpStampOf(piece.span);
    if (line->warpStamp != stamp) line->settledInWarp = 0;
    line->warpStamp = stamp;
    if (stamp != 0) line->settledInWarp |= others.bytes & ~unwritten;
  }
  return unwritten;
}

Bytes AccessChecker::checkGlobal(const Extent& extent, const Piece& piece, Steps steps) {
  const Record& record = piece.record;
  Bytes unwritten = 0;
  if (extent.written != nullptr) {
    std::atomic<Bytes>& written = extent.written[(piece.address - extent.writtenFrom) / kLineBytes];
    unwritten = record.bytes & ~written.load(std::memory_order_relaxed);
    if (unwritten != 0 && isWrite(record.use)) written.fetch_or(unwritten);
  }
  if ((steps & kRaces) == 0) return unwritten;

  Line& line = common_.shadow.obtain(piece.address, space_);
  const LineLock lock(line);
  const Unordered others = finder_.add(line, record, piece.values);
  setSettled(line, record.use, record.bytes, others.acrossBlocks & ~unwritten);
  return unwritten;
}

const Extent& AccessChecker::extentAt(uintptr_t address) {
  for (const Extent& extent : extents_) {
    if (address - extent.start < extent.end - extent.start) return extent;
  }
  return extents_[oldestExtent_++ % extents_.size()] = common_.memory.find(address);
}

void AccessChecker::judgeSuspects(const Piece& piece) {
  const Record& later = piece.record;
  const auto findRace = [&](const Record& earlier, unsigned byte) {
    const uintptr_t address = startOfLine(piece.address) + byte;
    for (const unsigned thread : later.threadsAt(byte)) {
      // The thread that draws the last ticket from a counter has seen every other, and may reset
      // it.
      const bool isReset = later.use == Use::Write && earlier.use == Use::Atomic &&
                           ordering_.lastAtomicOf(thread) == address;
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
  common_.violations.add(key, std::move(violation));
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
  Line* line = statics.find(address);
  if (line == nullptr) line = dynamic.find(address);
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
