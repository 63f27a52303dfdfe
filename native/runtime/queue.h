#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "backend.h"
#include "runtime/cancellation.h"
#include "runtime/failures.h"
#include "runtime/ring.h"

namespace offload {

class Device;

// The result of a command that failed, or of a timestamp.
struct Report {
  Position position;
  failures::Id failure;
  Timestamp time;
};

// Runs a ring's commands on a stream, from a thread of its own. That thread does not wait for the
// device. It ends each batch of commands with a marker, and the ring's completed position advances
// when the marker completes. A device keeps its closed queues for reuse.
class Queue {
 public:
  Queue(Device& device, heap::Index nextRing) : device_(device), ring_(nextRing) {}

  Ring& ring() { return ring_; }

  // Returns false if the queue is in use. `notify` may be called from any thread.
  bool tryOpen(Cancellable cancellable, std::function<void()> notify);
  // Ends the queue's thread, after it has run the commands that are already published.
  void close();
  // Asks for one notification, once `position` is done.
  void watch(Position position);
  std::vector<Report> takeReports();
  // Returns true once no command can touch the host memory of the queue's JavaScript thread.
  bool waitForTransfers(std::chrono::milliseconds timeout);
  // Skips the transfers that have not yet touched host memory.
  void cancelTransfers() { hostAccess_.revoke(); }
  // Skips the commands that have not started, and stops a running kernel if the device can.
  void abort();
  // Whether an aborted queue has ended all that it had started, though it still waits for another
  // queue. There is a notification when this turns true.
  bool hasStopped() const { return hasStopped_; }
  // Does to those kernels what abort() does to every command.
  void drop(std::shared_ptr<const UnseenWork> work);
  // Destroys the stream. The caller has waited for every command.
  void dropStream();

 private:
  void run();
  // Runs the published commands, and returns the position after the last.
  Position runPublished();
  bool needsMarkerBefore(const Command& command) const;
  bool limitsRunAhead() const;
  void runCommand(const Command& command, Position end);
  void waitFor(const WaitCommand& command);
  void park(Ring& other, Position position);
  void noteStopped();
  void replay(const ReplayCommand& command, Position end);
  failures::Id runStep(const Command& command, Position end);
  bool mayStopMidway(const Command& command) const;
  void endBatch(Position end, Timed timed = Timed::No);
  void completeBatch(Position end, Timed timed, const Completion& completion);
  void complete(Position end);
  void fail(const Command& command, Position end, failures::Id failure);
  void report(const Report& report);
  void notifyIfDue();
  Stream& stream();

  Device& device_;
  Ring ring_;
  std::atomic<bool> inUse_{false};
  std::atomic<bool> closing_{false};
  HostAccess hostAccess_;
  Cancellable cancellable_ = Cancellable::Never;
  Cancellation cancellation_;
  std::atomic<bool> isParked_{false};
  std::atomic<bool> hasStopped_{false};
  std::atomic<bool> watching_{false};
  std::atomic<Position> watched_{0};

  std::mutex reportMutex_;  // guards the next two
  std::vector<Report> reports_;
  std::function<void()> notify_;

  std::mutex streamMutex_;  // guards the rest, and is held while commands run
  std::shared_ptr<Context> context_;
  std::unique_ptr<Stream> stream_;
  bool isAsynchronous_ = false;  // there is a stream, and it is not immediate
  Position batchStart_ = 0;
  bool batchHasCopy_ = false;  // or a fill
  bool lastWasAwaited_ = false;
  // Where the latest commands end, oldest first. A queue with a signal has no more than these on a
  // GPU: one that runs, and one that is ready to follow it.
  std::array<Position, 2> inFlight_{};
};

}  // namespace offload
