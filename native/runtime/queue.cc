#include "runtime/queue.h"

#include <chrono>
#include <utility>

#include "platform/thread.h"
#include "runtime/device.h"
#include "runtime/execute.h"
#include "runtime/threads.h"

namespace offload {
namespace {

// The writer refills one part of the ring while the device works through another.
constexpr Position kMostBatchWords = Ring::kWords / 4;

bool isTransfer(const Command& command) {
  return command.opcode == Opcode::Upload || command.opcode == Opcode::Download;
}

}  // namespace

bool Queue::tryOpen(std::function<void()> notify) {
  if (inUse_.exchange(true)) return false;
  const std::lock_guard lock(reportMutex_);
  reports_.clear();
  ring_.setHasReports(false);
  notify_ = std::move(notify);
  watching_ = false;
  closing_ = false;
  transfersCancelled_ = false;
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
  return areDone || (transfersCancelled_ && !batchHasTransfer_);
}

void Queue::dropStream() {
  const std::lock_guard lock(streamMutex_);
  stream_.reset();
  context_.reset();
}

void Queue::run() {
  for (;;) {
    const bool closing = closing_;
    runPublished();
    if (threads::processExited()) return;
    if (closing) break;
    ring_.sleep(!lastWasAwaited_, closing_);
  }
  dropStream();
  inUse_ = false;
}

void Queue::runPublished() {
  const std::lock_guard lock(streamMutex_);
  Position position = ring_.completed();
  Position tail = ring_.tail();
  while (position != tail) {
    const Command& command = ring_.commandAt(position);
    // Other queues order themselves after transfers, and must not wait for the kernel behind one.
    const bool leavesTransfers = command.opcode == Opcode::Launch && batchHasTransfer_;
    if (leavesTransfers || command.opcode == Opcode::Wait) finishBatch(position);
    if (isTransfer(command)) batchHasTransfer_ = true;
    if (threads::processExited()) return;

    position += command.words;
    lastWasAwaited_ = command.has(Command::kAwaited);
    runCommand(command, position);
    if (position == tail) tail = ring_.tail();
    if (!batchIsOnDevice_ || lastWasAwaited_ || position == tail || ring_.hasWaiterBy(position) ||
        position - ring_.completed() >= kMostBatchWords) {
      finishBatch(position);
      if (position == tail) tail = ring_.tail();
    }
  }
}

void Queue::runCommand(const Command& command, Position end) {
  if (command.opcode == Opcode::Nothing) return;
  if (command.opcode == Opcode::Wait) {
    const auto& wait = command.as<WaitCommand>();
    Ring::at(wait.queue).wait(wait.position);
    return;
  }

  if (transfersCancelled_ && isTransfer(command)) {
    cancel(command.as<TransferCommand>());
    return;
  }

  failures::Id failure = device_.lost();
  try {
    if (failure == 0 && command.opcode == Opcode::Timestamp) {
      report({end, 0, stream().timestamp()});
      batchIsOnDevice_ = false;
    } else if (failure == 0) {
      batchIsOnDevice_ = !stream().immediate();
      failure = execute(command, *stream_);
    }
  } catch (const std::exception&) {
    failure = device_.recordFailure(currentError());
    // A timestamp synchronizes, so it may be the one to hear of an earlier command's failure.
    if (command.opcode == Opcode::Timestamp) failBatch(end - command.words, failure);
  }
  if (failure != 0) fail(command, end, failure);
}

void Queue::finishBatch(Position end) {
  if (std::exchange(batchIsOnDevice_, false)) {
    try {
      stream_->synchronize();
    } catch (const std::exception&) {
      failBatch(end, device_.recordFailure(currentError()));
    }
  }
  batchHasTransfer_.store(false, std::memory_order_release);
  ring_.complete(end);
  notifyIfDue();
}

// The driver cannot say which command it was.
void Queue::failBatch(Position end, failures::Id failure) {
  for (Position position = ring_.completed(); position != end;) {
    const Command& command = ring_.commandAt(position);
    position += command.words;
    if (command.opcode != Opcode::Nothing) fail(command, position, failure);
  }
}

void Queue::fail(const Command& command, Position end, failures::Id failure) {
  if (transfersCancelled_ && isTransfer(command)) {
    cancel(command.as<TransferCommand>());
    return;
  }
  poisonOutputs(command, failure);
  if (!command.has(Command::kQuiet)) report({end, failure, 0});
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
  }
  return *stream_;
}

}  // namespace offload
