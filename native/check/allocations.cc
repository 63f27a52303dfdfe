#include "check/allocations.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <limits>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <utility>

namespace offload::check::allocations {
namespace {

constexpr Time kNever = std::numeric_limits<Time>::max();

struct Entry {
  std::shared_ptr<const GlobalArray> block;
  std::shared_ptr<const GlobalArray> array;
  std::shared_ptr<WrittenBits> written{};
  Time born = 0;
  Time freed = kNever;
  bool isExposed = false;
};

struct Table {
  // An address at the very end of a block counts as in it, as that of an empty subarray may be.
  Entry* find(uintptr_t address) {
    const auto above = byStart.upper_bound(address);
    if (above == byStart.begin()) return nullptr;
    Entry& entry = std::prev(above)->second;
    return address <= entry.block->end ? &entry : nullptr;
  }

  // With no memory for the bits, the array stays as if written.
  void trackWrites(Entry& entry, bool areWritten) {
    try {
      partlyWritten.insert(entry.block->start);
      if (entry.written) return;
      entry.written =
          std::make_shared<WrittenBits>(entry.block->start, entry.block->end, areWritten);
    } catch (const std::bad_alloc&) {
      partlyWritten.erase(entry.block->start);
    }
  }

  std::atomic<Time> clock{0};
  std::mutex mutex;  // guards the rest
  std::map<uintptr_t, Entry> byStart;
  std::set<uintptr_t> partlyWritten;  // the blocks that may have a bit clear
};

Table& table() {
  static auto* instance = new Table();
  return *instance;
}

template <class Body>
void withEntry(uintptr_t address, const Body& body) {
  const std::lock_guard lock(table().mutex);
  if (Entry* entry = table().find(address)) body(*entry);
}

// The bits of the block that holds the range, or null.
std::shared_ptr<WrittenBits> bitsOf(uintptr_t start, uintptr_t end) {
  std::shared_ptr<WrittenBits> bits;
  withEntry(start, [&](const Entry& entry) {
    if (end <= entry.block->end) bits = entry.written;
  });
  return bits;
}

// Nothing is known of what a block held before its present array, so all of it is allowed then.
Sighting sight(const Entry& entry, Time time) {
  if (time < entry.born) return {entry.block, nullptr, false, true};
  return {entry.array, entry.written, entry.freed < time, entry.isExposed};
}

}  // namespace

Time tick() { return ++table().clock; }

void addBlock(uintptr_t start, uint64_t bytes) {
  const auto block =
      std::make_shared<const GlobalArray>(GlobalArray{"a device array", start, start + bytes});
  const std::lock_guard lock(table().mutex);
  table().partlyWritten.erase(start);
  table().byStart.insert_or_assign(start, Entry{block, block, nullptr, tick()});
}

void removeBlock(uintptr_t start) {
  const std::lock_guard lock(table().mutex);
  table().partlyWritten.erase(start);
  table().byStart.erase(start);
}

void describe(GlobalArray array, bool isUnwritten) {
  const auto described = std::make_shared<const GlobalArray>(std::move(array));
  withEntry(described->start, [&](Entry& entry) {
    entry = {entry.block, described, nullptr, tick()};
    table().partlyWritten.erase(entry.block->start);
    if (isUnwritten) table().trackWrites(entry, false);
  });
}

void setFreed(uintptr_t address, bool isFreed) {
  withEntry(address,
            [&](Entry& entry) { entry.freed = isFreed ? std::min(entry.freed, tick()) : kNever; });
}

bool isFreed(uintptr_t address) {
  bool result = false;
  withEntry(address, [&](const Entry& entry) { result = entry.freed != kNever; });
  return result;
}

void expose(uintptr_t address) {
  withEntry(address, [](Entry& entry) { entry.isExposed = true; });
}

void forgetWrites(uintptr_t address) {
  withEntry(address, [](Entry& entry) {
    entry.written = nullptr;
    table().partlyWritten.erase(entry.block->start);
  });
}

void noteWrite(uintptr_t start, uint64_t bytes, uint64_t rows, uint64_t pitch) {
  const auto bits = bitsOf(start, start + (rows - 1) * pitch + bytes);
  for (uint64_t row = 0; bits && row < rows; row++) {
    bits->set(start + row * pitch, start + row * pitch + bytes);
  }
}

void noteCopy(uintptr_t target, uintptr_t source, uint64_t bytes) {
  const auto from = bitsOf(source, source + bytes);
  if (!from || from->areAllSet(source, source + bytes)) return noteWrite(target, bytes);
  withEntry(target, [](Entry& entry) { table().trackWrites(entry, true); });
  if (const auto to = bitsOf(target, target + bytes))
    to->copy(target, target + bytes, *from, source);
}

// It may have reached any array, through a stored pointer.
void noteUncheckedKernel() {
  const std::lock_guard lock(table().mutex);
  for (const uintptr_t start : std::exchange(table().partlyWritten, {})) {
    const Entry& entry = table().byStart.at(start);
    entry.written->set(start, entry.block->end);
  }
}

Neighbours around(uintptr_t address, Time time) {
  const std::lock_guard lock(table().mutex);
  const auto& entries = table().byStart;
  auto above = entries.upper_bound(address);
  // An array need not start where its block does.
  if (above != entries.begin() && address < sight(std::prev(above)->second, time).array->start) {
    --above;
  }
  Neighbours neighbours;
  if (above != entries.begin()) neighbours.below = sight(std::prev(above)->second, time);
  if (above != entries.end()) neighbours.above = sight(above->second, time);
  return neighbours;
}

}  // namespace offload::check::allocations
