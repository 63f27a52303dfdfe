// The addon's side of lib/native/devices.ts and processor.ts.
#include "binding/call.h"
#include "binding/exports.h"
#include "binding/job.h"
#include "platform/system.h"
#include "runtime/backends.h"

namespace offload::binding {
namespace {

Napi::Value fromDim(Napi::Env env, const Dim3& dim) {
  auto array = Napi::Array::New(env, dim.size());
  for (uint32_t axis = 0; axis < dim.size(); axis++) array.Set(axis, dim[axis]);
  return array;
}

Napi::Value describe(Napi::Env env, const Device& device) {
  const DeviceInfo& info = device.info();
  auto object = Napi::Object::New(env);
  object.Set("handle", device.index());
  object.Set("name", info.name);
  object.Set("architecture", info.architecture);
  object.Set("totalMemory", fromSize(env, info.totalMemory));
  object.Set("multiprocessors", info.multiprocessors);
  object.Set("warpSize", info.warpSize);
  object.Set("maxThreadsPerBlock", info.maxThreadsPerBlock);
  object.Set("maxSharedBytes", info.maxSharedBytes);
  object.Set("maxBlock", fromDim(env, info.maxBlock));
  object.Set("maxGrid", fromDim(env, info.maxGrid));
  return object;
}

BackendOptions toBackendOptions(const Napi::Object& object) {
  BackendOptions options;
  options.library = toString(object.Get("library"));
  options.deviceCount = toUnsigned(object.Get("deviceCount"));
  options.memoryLimit = toSize(object.Get("memoryLimit"));
  options.isChecked = object.Get("isChecked").ToBoolean();
  options.hostMemory = platform::physicalMemory();
  // Where there is no limit, Node gives zero or a number too large for an integer.
  const double limit = object.Get("containerLimit").ToNumber();
  if (limit > 0 && limit < static_cast<double>(options.hostMemory)) {
    options.hostMemory = static_cast<uint64_t>(limit);
  }
  return options;
}

Napi::Value openBackend(Call call) {
  const BackendOptions options = toBackendOptions(call[1].As<Napi::Object>());
  auto result = Napi::Array::New(call.Env());
  for (const Device* device : devicesOf(toString(call[0]), options)) {
    result.Set(result.Length(), describe(call.Env(), *device));
  }
  return result;
}

Napi::Value openDeviceHandles(Call call) {
  auto result = Napi::Array::New(call.Env());
  for (const Device* device : openDevices()) result.Set(result.Length(), device->index());
  return result;
}

void startDevice(Call call) { deviceOf(call).start(); }

void beginShutdown(Call call) { deviceOf(call).beginShutdown(); }

Napi::Value shutdownOver(Call call) { return jobFor(call.Env(), deviceOf(call).shutdownOver()); }

Napi::Value releasesDone(Call call) {
  return jobFor(call.Env(), deviceOf(call).deferredReleases().settled());
}

Napi::Value lossCause(Call call) {
  const std::optional<Error> cause = deviceOf(call).lossCause();
  return cause ? fromError(call.Env(), *cause).Value() : call.Env().Undefined();
}

Napi::Value arePeers(Call call) {
  return Napi::Boolean::New(call.Env(), deviceOf(call).isPeerOf(Device::at(toInt(call[1]))));
}

Napi::Value processorIdentity(Call call) {
  return Napi::String::New(call.Env(), platform::processorIdentity());
}

Napi::Value processorFeatures(Call call) {
  auto result = Napi::Array::New(call.Env());
  for (const std::string& name : platform::processorFeatures()) result.Set(result.Length(), name);
  return result;
}

}  // namespace

void exportDevices(Napi::Object exports) {
  define<openBackend>(exports, "openBackend");
  define<openDeviceHandles>(exports, "openDeviceHandles");
  define<startDevice>(exports, "startDevice");
  define<beginShutdown>(exports, "beginShutdown");
  define<shutdownOver>(exports, "shutdownOver");
  define<releasesDone>(exports, "releasesDone");
  define<lossCause>(exports, "lossCause");
  define<arePeers>(exports, "arePeers");
  define<processorIdentity>(exports, "processorIdentity");
  define<processorFeatures>(exports, "processorFeatures");
}

}  // namespace offload::binding
