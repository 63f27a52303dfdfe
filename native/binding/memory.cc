// The addon's side of lib/native/memory.ts. A thread can be terminated between any two statements
// of JavaScript but not inside one of these calls, so each records its own outcome in the heap.
#include <cstring>

#include "binding/call.h"
#include "binding/exports.h"
#include "binding/thread-state.h"
#include "layouts/stage.h"
#include "runtime/device.h"
#include "runtime/host-memory.h"

namespace offload::binding {
namespace {

using layouts::Stage;

void setStage(heap::Index word, Stage stage) {
  heap::word(word) = static_cast<int32_t>(stage);
  platform::wakeAll(heap::word(word));
}

void storeAddress(const Napi::Value& word, Address address) {
  heap::at<double>(toInt(word)) = static_cast<double>(address);
}

Napi::Value addressOf(Call call) {
  void* data = nullptr;
  const napi_status status =
      call[0].IsTypedArray()
          ? napi_get_typedarray_info(call.Env(), call[0], nullptr, nullptr, &data, nullptr, nullptr)
          : napi_get_dataview_info(call.Env(), call[0], nullptr, &data, nullptr, nullptr);
  if (status != napi_ok) throw Napi::Error::New(call.Env());
  return fromSize(call.Env(), reinterpret_cast<Address>(data));
}

void allocateBlock(Call call) {
  Device& device = deviceOf(call);
  const auto resources = device.resources(toInt(call[1]));
  if (!resources) return;
  storeAddress(call[3], device.noticingLoss([&] { return resources->allocate(toSize(call[2])); }));
}

void releaseBlock(Call call) {
  Device& device = deviceOf(call);
  const auto resources = device.resources();
  if (!resources) return;
  std::vector<Event> uses = toEvents(call[3]);
  const heap::Index stage = toInt(call[4]);
  heap::word(stage) = static_cast<int32_t>(Stage::Releasing);
  device.deferredReleases().schedule(
      std::move(uses), [resources, address = toSize(call[1]), bytes = toSize(call[2]), stage] {
        if (bytes != 0) resources->free(address, bytes);
        setStage(stage, Stage::Released);
      });
}

Napi::Value freeMemory(Call call) {
  Device& device = deviceOf(call);
  const auto resources = device.resources();
  if (!resources) return fromSize(call.Env(), device.info().totalMemory);
  return fromSize(call.Env(),
                  device.noticingLoss([&] { return resources->context()->freeMemory(); }));
}

void allocateHost(Call call) {
  const MemoryKind kind = call[1].ToBoolean() ? MemoryKind::Managed : MemoryKind::Pinned;
  const uint64_t bytes = toSize(call[2]);
  const Address address = host_memory::allocate(deviceOf(call), kind, bytes);
  if (call[3].ToBoolean()) std::memset(reinterpret_cast<void*>(address), 0, bytes);
  storeAddress(call[4], address);
  setStage(toInt(call[5]), Stage::Held);
}

void pinHost(Call call) {
  host_memory::pin(deviceOf(call), toSize(call[1]), toSize(call[2]));
  setStage(toInt(call[3]), Stage::Held);
}

void releaseHost(Call call) {
  const heap::Index stage = toInt(call[2]);
  heap::word(stage) = static_cast<int32_t>(Stage::Releasing);
  host_memory::release(deviceOf(call), toSize(call[1]),
                       [stage] { setStage(stage, Stage::Released); });
}

void emptyPinnedCache(Call call) { deviceOf(call).pinnedCache().empty(); }

// The finalizer belongs to the bytes, so it is right even after ArrayBuffer.transfer() has moved
// them to another object.
Napi::Value wrapHost(Call call) {
  const auto onCollected = [notifier = ThreadState::of(call[0]).collected(), id = toInt(call[3])](
                               Napi::Env /*env*/, void* /*data*/) { notifier->notify(id); };
  return Napi::ArrayBuffer::New(call.Env(), reinterpret_cast<void*>(toSize(call[1])),
                                toSize(call[2]), onCollected);
}

// Unlike a WeakRef, this does not keep its object alive until the end of the turn.
Napi::Value watchObject(Call call) {
  using Weak = Napi::Reference<Napi::Value>;
  return Napi::External<Weak>::New(call.Env(), new Weak(Weak::New(call[0])),
                                   [](Napi::Env /*env*/, Weak* weak) { delete weak; });
}

Napi::Value isCollected(Call call) {
  const auto* weak = call[0].As<Napi::External<Napi::Reference<Napi::Value>>>().Data();
  return Napi::Boolean::New(call.Env(), weak->Value().IsEmpty());
}

void detach(Call call) { call[0].As<Napi::ArrayBuffer>().Detach(); }

void adjustExternalMemory(Call call) {
  Napi::MemoryManagement::AdjustExternalMemory(call.Env(), call[0].As<Napi::Number>().Int64Value());
}

}  // namespace

void exportMemory(Napi::Object exports) {
  define<addressOf>(exports, "addressOf");
  define<allocateBlock>(exports, "allocateBlock");
  define<releaseBlock>(exports, "releaseBlock");
  define<freeMemory>(exports, "freeMemory");
  define<allocateHost>(exports, "allocateHost");
  define<pinHost>(exports, "pinHost");
  define<releaseHost>(exports, "releaseHost");
  define<emptyPinnedCache>(exports, "emptyPinnedCache");
  define<wrapHost>(exports, "wrapHost");
  define<watchObject>(exports, "watchObject");
  define<isCollected>(exports, "isCollected");
  define<detach>(exports, "detach");
  define<adjustExternalMemory>(exports, "adjustExternalMemory");
}

}  // namespace offload::binding
