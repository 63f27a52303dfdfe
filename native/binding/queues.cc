// The addon's side of lib/native/queues.ts.
#include <chrono>

#include "binding/call.h"
#include "binding/exports.h"
#include "binding/thread-state.h"
#include "platform/thread.h"
#include "runtime/device.h"
#include "runtime/pending-steps.h"

namespace offload::binding {
namespace {

ThreadState::OpenQueue& queueOf(Call call) {
  return ThreadState::of(call[0]).queues().at(toInt(call[1]));
}

Position toPosition(const Napi::Value& value) { return static_cast<Position>(toInt(value)); }

Cancellable cancellableOf(bool hasSignal) {
  if (hasSignal) return Cancellable::BySignal;
  return platform::isMainThread() ? Cancellable::Never : Cancellable::ByThreadEnd;
}

Napi::Value openQueue(Call call) {
  const auto notifier = Notifier::create(call[3].As<Napi::Function>());
  notifier->keepAlive(call.Env(), false);
  try {
    Queue& queue =
        Device::at(toInt(call[1])).openQueue(cancellableOf(call[2].ToBoolean()), [notifier] {
          notifier->notify(0);
        });
    ThreadState::of(call[0]).queues()[queue.ring().index()] = {&queue, notifier};
    return fromInt(call.Env(), queue.ring().index());
  } catch (...) {
    notifier->close();
    throw;
  }
}

void closeQueue(Call call) {
  const ThreadState::OpenQueue open = queueOf(call);
  ThreadState::of(call[0]).queues().erase(toInt(call[1]));
  open.notifier->close();
  open.queue->close();
}

void abortQueue(Call call) { queueOf(call).queue->abort(); }

Napi::Value hasQueueStopped(Call call) {
  return Napi::Boolean::New(call.Env(), queueOf(call).queue->hasStopped());
}

Napi::Value pendingOutputs(Call call) {
  const auto outputs = outputsOfPending(Ring::at(toInt(call[0])));
  if (!outputs) return call.Env().Undefined();
  auto result = Napi::Array::New(call.Env());
  for (const PoisonWord poisonWord : *outputs) result.Set(result.Length(), poisonWord);
  return result;
}

void wakeQueue(Call call) { Ring::at(toInt(call[0])).wakeReader(); }

void watchQueue(Call call) {
  const ThreadState::OpenQueue& open = queueOf(call);
  open.notifier->keepAlive(call.Env(), true);
  open.queue->watch(toPosition(call[2]));
}

void unwatchQueue(Call call) { queueOf(call).notifier->keepAlive(call.Env(), false); }

Napi::Value takeReports(Call call) {
  const Napi::Env env = call.Env();
  auto result = Napi::Array::New(env);
  for (const Report& report : queueOf(call).queue->takeReports()) {
    auto object = Napi::Object::New(env);
    object.Set("position", static_cast<int32_t>(report.position));
    object.Set("failure", report.failure);
    object.Set("time", report.time.host);
    object.Set("deviceTime", report.time.device);
    result.Set(result.Length(), object);
  }
  return result;
}

Napi::Value describeFailure(Call call) {
  return fromError(call.Env(), failures::find(toInt(call[0]))).Value();
}

// JavaScript loops on this, so that a blocked worker can still be terminated.
Napi::Value waitBriefly(Call call) {
  Ring& ring = Ring::at(toInt(call[0]));
  return Napi::Boolean::New(call.Env(),
                            ring.waitFor(toPosition(call[1]), std::chrono::milliseconds(50)));
}

}  // namespace

void exportQueues(Napi::Object exports) {
  define<openQueue>(exports, "openQueue");
  define<closeQueue>(exports, "closeQueue");
  define<abortQueue>(exports, "abortQueue");
  define<hasQueueStopped>(exports, "hasQueueStopped");
  define<pendingOutputs>(exports, "pendingOutputs");
  define<wakeQueue>(exports, "wakeQueue");
  define<watchQueue>(exports, "watchQueue");
  define<unwatchQueue>(exports, "unwatchQueue");
  define<takeReports>(exports, "takeReports");
  define<describeFailure>(exports, "describeFailure");
  define<waitBriefly>(exports, "waitBriefly");
}

}  // namespace offload::binding
