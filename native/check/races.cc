#include "check/races.h"

#include <algorithm>
#include <cstring>

namespace offload::check {
namespace {

// It stands for a value that is not known.
constexpr int kUnlikelyByte = 0xa5;

bool mayRace(Use earlier, Use later) {
  return (isWrite(earlier) || isWrite(later)) && !(isStrong(earlier) && isStrong(later));
}

// Returns the shift if the bytes are one aligned element, and otherwise kLineShift.
unsigned shiftOfElement(Bytes bytes) {
  const unsigned first = firstOf(bytes);
  const unsigned size = lastOf(bytes) + 1 - first;
  const bool isElement = (size & (size - 1)) == 0 && (first & (size - 1)) == 0;
  return isElement ? firstOf(size) : kLineShift;
}

}  // namespace

// Threads that run one at a time fill a line element by element.
bool RaceFinder::mergeNeighbour(Record& record, Bytes bytes, int thread) {
  const unsigned shift = shiftOfElement(bytes);
  if (shift == kLineShift) return false;
  const int threadAtStart = thread - static_cast<int>(firstOf(bytes) >> shift);
  if (record.shift == kLineShift && shiftOfElement(record.bytes) == shift &&
      record.thread - static_cast<int>(firstOf(record.bytes) >> shift) == threadAtStart) {
    record.thread = static_cast<int16_t>(threadAtStart);
    record.shift = shift;
  }
  if (record.shift != shift || record.thread != threadAtStart) return false;
  record.bytes |= bytes;
  return true;
}

void RaceFinder::grow(Line& line) {
  const unsigned capacity = std::max(1, 2 * line.capacity);
  auto* records = space_.take<Record>(capacity);
  std::copy(line.begin(), line.end(), records);
  line.records = records;
  line.capacity = capacity;
}

// The bytes that a write changes, as far as the line's records tell.
Bytes RaceFinder::changedBy(const Line& line, Bytes bytes, const std::byte* values) {
  if (values == nullptr) return bytes;
  Bytes known = 0;
  for (const Record& record : line) known |= hasValue(record.use) ? record.bytes : 0;
  const unsigned first = firstOf(bytes);
  Bytes changed = 0;
  for (known &= bytes; known != 0; known &= known - 1) {
    const unsigned byte = firstOf(known);
    changed |= Bytes{(*line.values)[byte] != values[byte - first]} << byte;
  }
  return changed;
}

void RaceFinder::storeValues(Line& line, Bytes bytes, const std::byte* values) {
  if (line.values == nullptr) line.values = space_.take<LineValues>();
  std::byte* const start = line.values->data() + firstOf(bytes);
  const unsigned count = lastOf(bytes) + 1 - firstOf(bytes);
  if (values == nullptr) {
    std::memset(start, kUnlikelyByte, count);
  } else {
    std::memcpy(start, values, count);
  }
}

Unordered RaceFinder::addAmongOthers(Line& line, const Record& access, const std::byte* values) {
  Bytes changed = 0;
  if (hasValue(access.use)) {
    changed = changedBy(line, access.bytes, values);
    storeValues(line, access.bytes, values);
  }
  Bytes written = 0;
  rivals_.clear();
  for (Record& record : line) {
    const Bytes common = record.bytes & access.bytes;
    if (common == 0) continue;
    if (isWrite(record.use)) written |= common;
    const bool races = mayRace(record.use, access.use);
    if (!races && record.use != access.use) continue;
    const Unordered unordered = ordering_.compare(record, access, common);
    const bool bothHaveValues = hasValue(record.use) && hasValue(access.use);
    const Bytes racing = unordered.bytes & (bothHaveValues ? changed : common);
    if (races && racing != 0) suspects.push_back({record, racing});
    if (record.use == access.use) rivals_.push_back({&record, unordered});
  }

  // A plain write that is given another value stays in the line, as Replaced.
  const Bytes superseded = access.use == Use::Write ? access.bytes & ~changed : access.bytes;
  for (Rival& rival : rivals_) {
    rival.unordered.bytes &= superseded;
    rival.record->bytes &= ~superseded;
  }
  const Unordered kept = keepFurthest();
  if (changed != 0) markReplaced(line, changed);
  if (!rivals_.empty() || changed != 0) line.dropEmpty();
  append(line, access);
  return {kept.bytes & ~written, kept.acrossWarps & ~written, kept.acrossBlocks & ~written};
}

// Gives each byte back to the furthest of the rivals, or to the latest of several as far.
Unordered RaceFinder::keepFurthest() {
  Unordered all;
  for (const auto& [record, unordered] : rivals_) {
    all.acrossWarps |= unordered.acrossWarps;
    all.acrossBlocks |= unordered.acrossBlocks;
  }
  for (auto rival = rivals_.rbegin(); rival != rivals_.rend(); ++rival) {
    const auto& [bytes, acrossWarps, acrossBlocks] = rival->unordered;
    const Bytes furthest = acrossBlocks | (acrossWarps & ~all.acrossBlocks) | ~all.acrossWarps;
    const Bytes kept = bytes & furthest & ~all.bytes;
    rival->record->bytes |= kept;
    all.bytes |= kept;
  }
  return all;
}

// Each byte keeps only the writes that were replaced last.
void RaceFinder::markReplaced(Line& line, Bytes changed) {
  Bytes replaced = 0;
  for (const Record& record : line) replaced |= record.use == Use::Write ? record.bytes : 0;
  replaced &= changed;
  const unsigned count = line.count;
  for (unsigned index = 0; index < count; index++) {
    Record part = line.records[index];
    if (part.use != Use::Write && part.use != Use::Replaced) continue;
    line.records[index].bytes &= ~replaced;
    part.bytes &= replaced;
    if (part.use != Use::Write || part.bytes == 0) continue;
    part.use = Use::Replaced;
    if (line.count == line.capacity) grow(line);
    line.records[line.count++] = part;
  }
}

}  // namespace offload::check
