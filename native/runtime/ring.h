#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "layouts/ring.h"
#include "runtime/command.h"
#include "runtime/heap.h"
#include "runtime/script-order.h"

namespace offload {

// A circular buffer of a queue's commands in the shared heap. One JavaScript thread writes it, one
// native thread reads it, and any thread may wait on it. A ring is never destroyed and its
// positions never restart, so a ring and a position stay a valid event after the queue has closed.
class Ring {
 public:
  // `next` is the head of the device's list of rings, which this one goes in front of. Throws
  // OutOfMemory.
  explicit Ring(heap::Index next);
  static Ring& at(heap::Index index) { return *heap::at<Header>(index).self; }

  heap::Index index() const { return index_; }
  Position tail() const { return header_.tail; }
  Position completed() const { return header_.completed; }
  // The end of the last published command that touches host memory.
  Position lastTransfer() const;
  // Returns false only if no pending transfer touches those host bytes.
  bool mayTransfer(Address host, uint64_t bytes) const;
  bool isPending(Position position) const;
  // Returns false if it timed out.
  bool waitFor(Position position, std::chrono::milliseconds timeout);
  void wait(Position position);
  // Waits until the commands up to `position` have been submitted to the device, and returns the
  // first marker after them. Returns null if they are already done.
  std::shared_ptr<Marker> waitForMarker(Position position);
  void wakeReader();

  // Calls visit(command, end) for each command that is not done. Only the writer may call it.
  template <class Visit>
  void forEachPending(const Visit& visit) const {
    for (Position position = completed(); position != tail();) {
      const Command& command = commandAt(position);
      position += command.length;
      visit(command, position);
    }
  }

  // The reader calls this and the next three.
  const Command& commandAt(Position position) const {
    script_order::acquire();
    return heap::at<Command>(header_.commands + static_cast<heap::Index>(position % kWords));
  }
  // Records that the commands up to `position` have been submitted to the device.
  void addMarker(Position position, std::shared_ptr<Marker> marker);
  // Whether someone waits for a position after `start`, up to `end`.
  bool hasWaiterIn(Position start, Position end) const;
  // Sleeps until there is a command past `read`, or `stop` is set. With `napFirst` it starts with a
  // short nap, from which only a waiter wakes it. That spares the writer a system call for each
  // command of a burst.
  void sleep(Position read, bool napFirst, const std::atomic<bool>& stop);

  // Any thread that learns that commands are done may call these two.
  void complete(Position position);
  void setHasReports(bool has) { header_.hasReports = has ? 1 : 0; }

 private:
  static constexpr uint32_t kWords = layouts::kRingWords;

  struct Header {
    heap::Index commands;
    heap::Index next;
    Ring* self;
    alignas(64) std::atomic<Position> tail;
    std::atomic<Position> lastTransfer;
    double transfersLow, transfersHigh;
    alignas(64) std::atomic<Position> completed;
    std::atomic<int32_t> hasReports;
    alignas(64) platform::Word reader;
  };
  static_assert(layouts::RingHeader::matches<Header>());

  struct PlacedMarker {
    Position position;
    std::shared_ptr<Marker> marker;
  };

  void addWaiter(Position position);
  bool hasWaiterBy(Position position) const;

  heap::Index index_;
  Header& header_;
  std::mutex mutex_;
  std::deque<PlacedMarker> markers_;  // oldest first; some may be complete
  std::condition_variable marked_;
  std::condition_variable progressed_;
  std::atomic<bool> hasWaiters_{false};
  std::atomic<Position> earliestWaited_{0};
};

// Whether `position` has reached `goal`, for two that are less than a ring apart.
inline bool reached(Position position, Position goal) {
  return static_cast<int32_t>(position - goal) >= 0;
}

struct Event {
  Ring* ring;
  Position position;
};

}  // namespace offload
