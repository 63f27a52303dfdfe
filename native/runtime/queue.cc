#include "runtime/queue.h"

#include <chrono>
#include <utility>

#include "platform/thread.h"
#include "runtime/device.h"
#include "runtime/execute.h"
#include "runtime/graphs.h"
#include "runtime/threads.h"

namespace offload {
namespace {

// Batches are limited so that the writer can refill one part of the ring while the device works
// through another.
constexpr Position kMostBatchWords = layouts::kRingWords / 4;

bool isTransfer(const Command& command) {
  return command.opcode() == Opcode::Upload || command.opcode() == Opcode::Download;
}

bool hasKernels(const Command& command) {
  return command.opcode() == Opcode::Launch || command.opcode() == Opcode::Replay;
}

// Whether it takes a device any time.
bool isWork(const Command& command) {
  return command.opcode() != Opcode::Nothing && command.opcode() != Opcode::Timestamp &&
         command.opcode() != Opcode::Wait;
}

}  // namespace

bool Queue::tryOpen(Cancellable cancellable, std::function<void()> notify) {
  if (inUse_.exchange(true)) return false;
  const std::lock_guard lock(reportMutex_);
  reports_.clear();
  ring_.setHasReports(false);
  notify_ = std::move(notify);
  watching_ = false;
  closing_ = false;
  hostAccess_.grant();
  cancellable_ = cancellable;
  cancellation_.reset();
  hasStopped_ = false;
  try {
    platform::startThread("offload-queue", [this] { run(); });
  } catch (...) {
    inUse_ = false;
    throw;
  }
  return true;
}

void Queue::close() {
  closing_ = true;
  ring_.wakeReader();
}

void Queue::watch(Position position) {
  watched_ = position;
  watching_ = true;
  notifyIfDue();
}

std::vector<Report> Queue::takeReports() {
  const std::lock_guard lock(reportMutex_);
  ring_.setHasReports(false);
  return std::exchange(reports_, {});
}

bool Queue::waitForTransfers(std::chrono::milliseconds timeout) {
  const bool areDone = ring_.waitFor(ring_.lastTransfer(), timeout);
  return areDone || (hostAccess_.isRevoked() && !hostAccess_.isInUse());
}

void Queue::abort() {
  cancellation_.abort();
  if (isParked_) noteStopped();
}

void Queue::drop(std::shared_ptr<const UnseenWork> work) {
  // A kernel may write through an address that it was given as a number.
  if (!device_.hasExposedBlocks()) cancellation_.drop(std::move(work));
}

void Queue::dropStream() {
  const std::lock_guard lock(streamMutex_);
  isAsynchronous_ = false;
  stream_.reset();
  context_.reset();
}

void Queue::run() {
  for (;;) {
    const bool closing = closing_;
    const Position read = runPublished();
    if (threads::processExited()) return;
    if (closing) break;
    ring_.sleep(read, !lastWasAwaited_, closing_);
  }
  dropStream();
  inUse_ = false;
}

Position Queue::runPublished() {
  const std::lock_guard lock(streamMutex_);
  Position position = batchStart_;
  Position tail = ring_.tail();
  while (position != tail && !threads::processExited()) {
    const Command& command = ring_.commandAt(position);
    if (isAsynchronous_ && stream_->hasFailed()) {
      // The failed batch must poison its outputs before the next command checks its inputs.
      endBatch(position);
      stream_->recover();
    }
    if (needsMarkerBefore(command)) endBatch(position);
    if (limitsRunAhead() && isWork(command)) ring_.wait(inFlight_[0]);

    position += command.length;
    lastWasAwaited_ = command.has(Flag::Awaited);
    runCommand(command, position);
    if (limitsRunAhead() && isWork(command)) {
      endBatch(position);
      inFlight_ = {inFlight_[1], position};
    }
    if (position == tail) tail = ring_.tail();
    if (!isAsynchronous_ || lastWasAwaited_ || position == tail ||
        ring_.hasWaiterIn(batchStart_, position) || position - batchStart_ >= kMostBatchWords) {
      endBatch(position);
      if (position == tail) tail = ring_.tail();
    }
  }
  return position;
}

// A wait for a command is a wait for its whole batch. So a kernel, which may run for long, does not
// share a batch with the copies before it. A Wait command starts a batch too, or two queues could
// deadlock on each other's batches.
bool Queue::needsMarkerBefore(const Command& command) const {
  return command.opcode() == Opcode::Wait || (hasKernels(command) && batchHasCopy_);
}

// A GPU finishes whatever it has accepted, so a queue with a signal hands it little at a time.
bool Queue::limitsRunAhead() const {
  return cancellable_ == Cancellable::BySignal && isAsynchronous_ && !cancellation_.isAborted();
}

void Queue::runCommand(const Command& command, Position end) {
  if (command.opcode() == Opcode::Nothing) return;
  // An aborted queue still waits, since other queues take its progress to include what it waits
  // for.
  if (command.opcode() == Opcode::Wait) return waitFor(command.as<WaitCommand>());
  if (isTransfer(command) && hostAccess_.isRevoked()) return cancel(command.as<TransferCommand>());
  if (command.opcode() == Opcode::Replay) return replay(command.as<ReplayCommand>(), end);
  if (const failures::Id failure = runStep(command, end)) fail(command, end, failure);
}

void Queue::replay(const ReplayCommand& command, Position end) {
  const std::shared_ptr<Graph> graph = graphs::find(command);
  try {
    const bool isUsual = device_.lost() == 0 && !cancellation_.hasBegun();
    if (isUsual && graph->tryLaunch(stream(), {&ring_, end})) {
      batchHasCopy_ = graph->hasCopies();
      return;
    }
  } catch (const std::exception&) {
    return fail(command, end, device_.recordFailure(currentError()));
  }
  // Callers get only a replay's first failure, and a report for each step could fill the memory.
  bool hasFailed = false;
  for (const Command* step : graph->steps()) {
    const failures::Id failure = runStep(*step, end);
    if (failure == 0) continue;
    std::exchange(hasFailed, true) ? poisonOutputs(*step, failure) : fail(*step, end, failure);
  }
}

failures::Id Queue::runStep(const Command& command, Position end) {
  failures::Id failure = device_.lost();
  if (failure == 0 && cancellation_.covers(command)) failure = cancellation_.failure();
  try {
    if (failure == 0 && command.opcode() == Opcode::Timestamp) {
      stream();
      endBatch(end, Timed::Yes);
    } else if (failure == 0) {
      batchHasCopy_ = batchHasCopy_ || command.opcode() != Opcode::Launch;
      const KernelCancellation point(cancellation_, command, cancellable_);
      failure = execute(command, stream(), hostAccess_, mayStopMidway(command) ? &point : nullptr);
    }
  } catch (const std::exception&) {
    failure = device_.recordFailure(currentError());
  }
  return failure;
}

// A kernel must finish if it may write device memory that poison would not cover. That memory would
// be left half written, and read as good.
bool Queue::mayStopMidway(const Command& command) const {
  return cancellable_ != Cancellable::Never && !command.has(Flag::WritesUnlisted) &&
         !device_.hasExposedBlocks();
}

void Queue::waitFor(const WaitCommand& command) {
  Ring& other = Ring::at(command.ring);
  if (!other.isPending(command.position)) return;
  if (cancellable_ == Cancellable::BySignal) return park(other, command.position);
  // Once the marker exists, any of the other queue's commands that the driver refused have poisoned
  // their outputs.
  const std::shared_ptr<Marker> marker = other.waitForMarker(command.position);
  try {
    if (marker && device_.lost() == 0 && stream().enqueueWait(marker)) return;
  } catch (const std::exception&) {
    device_.recordFailure(currentError());
  }
  // The device cannot do this wait, so this thread does.
  other.wait(command.position);
}

// Waits with nothing in flight, so that an abort need not wait for the other queue too.
void Queue::park(Ring& other, Position position) {
  ring_.wait(batchStart_);
  isParked_ = true;
  if (cancellation_.isAborted()) noteStopped();
  other.wait(position);
  isParked_ = false;
}

void Queue::noteStopped() {
  if (hasStopped_.exchange(true)) return;
  const std::lock_guard lock(reportMutex_);
  notify_();
}

void Queue::endBatch(Position end, Timed timed) {
  if (end == batchStart_) return;
  batchStart_ = end;
  batchHasCopy_ = false;
  if (!isAsynchronous_ && timed == Timed::No) return complete(end);
  auto marker = stream_->mark(timed, [this, end, timed](const Completion& completion) {
    completeBatch(end, timed, completion);
  });
  if (marker) ring_.addMarker(end, std::move(marker));
}

void Queue::completeBatch(Position end, Timed timed, const Completion& completion) {
  if (completion.error) {
    // The driver cannot say which command failed, so the whole batch does.
    const failures::Id failure = device_.recordFailure(*completion.error);
    for (Position position = ring_.completed(); position != end;) {
      const Command& command = ring_.commandAt(position);
      position += command.length;
      // A wait writes nothing, so only the loss of its device fails it.
      const bool isHarmless = command.opcode() == Opcode::Wait && !completion.error->fatal();
      if (command.opcode() != Opcode::Nothing && !isHarmless) fail(command, position, failure);
    }
  } else if (timed == Timed::Yes) {
    const auto& error = completion.timeError;
    report({end, error ? device_.recordFailure(*error) : 0, completion.time});
  }
  complete(end);
}

void Queue::complete(Position end) {
  ring_.complete(end);
  notifyIfDue();
}

void Queue::fail(const Command& command, Position end, failures::Id failure) {
  const HostAccess::Use use(isTransfer(command) ? &hostAccess_ : nullptr);
  if (!use.isGranted()) return cancel(command.as<TransferCommand>());
  poisonOutputs(command, failure);
  // The thread that aborted a queue knows of that already.
  const bool isKnown = cancellation_.hasBegun() && failures::statusOf(failure) == Status::Aborted;
  if (!command.has(Flag::Quiet) && !isKnown) report({end, failure, {}});
}

void Queue::report(const Report& report) {
  const std::lock_guard lock(reportMutex_);
  reports_.push_back(report);
  ring_.setHasReports(true);
}

void Queue::notifyIfDue() {
  if (!watching_ || !reached(ring_.completed(), watched_) || !watching_.exchange(false)) return;
  const std::lock_guard lock(reportMutex_);
  notify_();
}

Stream& Queue::stream() {
  if (!stream_) {
    std::shared_ptr<Context> context = device_.context();
    stream_ = context->createStream();
    context_ = std::move(context);
    isAsynchronous_ = !stream_->immediate();
  }
  return *stream_;
}

}  // namespace offload
