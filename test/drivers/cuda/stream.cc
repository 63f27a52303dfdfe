// Streams and events, and the driver's functions for them.
#include "cuda/stream.h"

#include <chrono>
#include <cstdio>
#include <optional>
#include <thread>
#include <utility>

#include "cuda/arena.h"

namespace stand_in {
namespace {

using Clock = std::chrono::steady_clock;

struct Event : Object {
  static constexpr const char* kKind = "event";
  Event(Gpu& gpu, unsigned flags) : Object(kKind, gpu), flags(flags) {}
  bool done() const { return !stream || stream->reached(position); }

  const unsigned flags;
  std::shared_ptr<Stream> stream;  // null until it is recorded
  uint64_t position = 0;
  std::shared_ptr<Clock::time_point> time;
};

bool usesLiveObjects(const Stream::Work& work) {
  for (const auto& object : work.uses) {
    if (!object || object->alive) continue;
    violation(std::string("use after free: ") + object->kind + " went before its work was done");
    return false;
  }
  return true;
}

}  // namespace

std::shared_ptr<Stream> Stream::start(Gpu& gpu) {
  auto stream = std::make_shared<Stream>(gpu);
  std::thread([stream] {
    Lock lock = lockAll();
    while (stream->alive || !stream->pending_.empty()) {
      stream->queued_.wait(lock, [&] { return !stream->alive || !stream->pending_.empty(); });
      stream->drain(lock);
    }
  }).detach();
  return stream;
}

uint64_t Stream::add(Work work) {
  pending_.push_back(std::move(work));
  queued_.notify_one();
  return ++added_;
}

void Stream::wait(Lock& lock, uint64_t position) {
  progressed_.wait(lock, [&] { return reached(position); });
  const auto end = failures_.upper_bound(position);
  const Result failure = end == failures_.begin() ? kSuccess : failures_.begin()->second;
  failures_.erase(failures_.begin(), end);
  require(failure == kSuccess, failure);
}

void Stream::waitForAll(const Call& call) {
  std::vector<std::pair<std::shared_ptr<Stream>, uint64_t>> ends;
  for (auto each = lasting<Objects>().lower_bound(kFirstHandle); each != lasting<Objects>().end();
       ++each) {
    const auto stream = std::dynamic_pointer_cast<Stream>(each->second);
    if (stream && &stream->gpu == &call.gpu) ends.emplace_back(stream, stream->end());
  }
  for (const auto& end : ends) {
    end.first->progressed_.wait(call.lock, [&] { return end.first->reached(end.second); });
  }
}

void Stream::drain(Lock& lock) {
  std::optional<Arena::Access> access;
  for (; !pending_.empty(); pending_.pop_front()) {
    const Work& work = pending_.front();
    if (work.after) {
      work.after->progressed_.wait(lock, [&] { return work.after->reached(work.afterPosition); });
    }
    const Step step(work.step, gpu.ordinal);
    Result result = step.begin(lock);
    if (result == kSuccess && gpu.fault == kSuccess) {
      if (!access && !work.uses.empty()) access.emplace();
      result = perform(lock, work);
    }
    if (isSticky(result) && gpu.fault == kSuccess) gpu.fault = result;
    if (result != kSuccess && result != kOmitted) failures_[finished_ + 1] = result;
    step.end(lock);
    finished_++;
    progressed_.notify_all();
  }
}

Result Stream::perform(Lock& lock, const Work& work) {
  if (!usesLiveObjects(work)) return kSuccess;
  lock.unlock();
  const Result result = work.run();
  lock.lock();
  usesLiveObjects(work);
  return result;
}

STAND_IN_EXPORT Result cuStreamCreate(StreamHandle* stream, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    if (flags != kStreamNonBlocking) refuse(kInvalidValue, "it would wait for the null stream");
    call.add(stream, Stream::start(call.gpu));
  });
}

STAND_IN_EXPORT Result cuStreamDestroy_v2(StreamHandle stream) {
  return cleaningUp(__func__, [&](const Call& call) { call.remove<Stream>(stream)->stop(); });
}

STAND_IN_EXPORT Result cuStreamQuery(StreamHandle handle) {
  return inContext(__func__, [&](const Call& call) {
    const auto stream = call.find<Stream>(handle);
    require(stream->reached(stream->end()), kNotReady);
  });
}

STAND_IN_EXPORT Result cuStreamSynchronize(StreamHandle handle) {
  const Result result = inContext(__func__, [&](const Call& call) {
    const auto stream = call.find<Stream>(handle);
    stream->wait(call.lock, stream->end());
  });
  std::fflush(stdout);  // what kernels have printed
  return result;
}

STAND_IN_EXPORT Result cuStreamWaitEvent(StreamHandle stream, EventHandle handle, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    require(flags == 0);
    const auto event = call.find<Event>(handle);
    call.find<Stream>(stream)->add(
        {"run:wait", {}, [] { return kSuccess; }, event->stream, event->position});
  });
}

STAND_IN_EXPORT Result cuEventCreate(EventHandle* event, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    call.add(event, std::make_shared<Event>(call.gpu, flags));
  });
}

STAND_IN_EXPORT Result cuEventDestroy_v2(EventHandle event) {
  return cleaningUp(__func__, [&](const Call& call) { call.remove<Event>(event); });
}

STAND_IN_EXPORT Result cuEventRecord(EventHandle handle, StreamHandle stream) {
  return inContext(__func__, [&](const Call& call) {
    const auto event = call.find<Event>(handle);
    event->stream = call.find<Stream>(stream);
    event->time = std::make_shared<Clock::time_point>();
    const auto stamp = [time = event->time] {
      *time = Clock::now();
      return kSuccess;
    };
    event->position = event->stream->add({"run:event", {}, stamp});
  });
}

STAND_IN_EXPORT Result cuEventQuery(EventHandle event) {
  return inContext(__func__,
                   [&](const Call& call) { require(call.find<Event>(event)->done(), kNotReady); });
}

STAND_IN_EXPORT Result cuEventSynchronize(EventHandle handle) {
  const Result result = inContext(__func__, [&](const Call& call) {
    const auto event = call.find<Event>(handle);
    if ((event->flags & kEventBlockingSync) == 0) refuse(kInvalidValue, "the wait would spin");
    if (const auto stream = event->stream) stream->wait(call.lock, event->position);
  });
  std::fflush(stdout);
  return result;
}

STAND_IN_EXPORT Result cuEventElapsedTime(float* milliseconds, EventHandle from, EventHandle to) {
  return inContext(__func__, [&](const Call& call) {
    const std::array events{call.find<Event>(from), call.find<Event>(to)};
    for (const auto& event : events) {
      if (!event->stream || (event->flags & kEventDisableTiming) != 0) {
        refuse(kInvalidHandle, "the event has no time");
      }
      if (!event->done()) refuse(kNotReady, "the event is not done");
    }
    const auto elapsed = *events[1]->time - *events[0]->time;
    *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
  });
}

}  // namespace stand_in
