// The driver's functions for devices, contexts and errors.
#include <cstdio>
#include <utility>

#include "cuda/gpu.h"

namespace stand_in {
namespace {

bool initialized = false;

Result onDevice(const Step& step, DeviceHandle device, const std::function<void(Gpu&)>& body) {
  return withoutContext(step, [&] {
    if (!initialized) refuse(kNotInitialized, "cuInit has not been called");
    require(device >= 0 && device < static_cast<int>(gpus().size()), kInvalidDevice);
    body(gpus().at(device));
  });
}

Gpu* gpuOf(ContextHandle context) { return reinterpret_cast<Gpu*>(context); }

Result selecting(const char* name, ContextHandle context, const std::function<void()>& body) {
  const int device = context == nullptr ? -1 : gpuOf(context)->ordinal;
  return withoutContext({name, device, Step::CleansUp::Yes}, [&] {
    if (context != nullptr && gpuOf(context)->retained == 0) {
      refuse(kInvalidContext, "dead handle: the context was released");
    }
    body();
  });
}

// The real driver frees them silently, but nothing of ours should be left by then.
void reportLeaks(Gpu& gpu) {
  auto& objects = lasting<Objects>();
  for (auto entry = objects.begin(); entry != objects.end();) {
    Object& object = *entry->second;
    if (&object.gpu != &gpu) {
      ++entry;
      continue;
    }
    violation(std::string("leak: ") + object.kind + " outlived its context");
    object.alive = false;
    entry = objects.erase(entry);
  }
  gpu.usedMemory = 0;
  for (Gpu& each : gpus()) each.reachesPeer = false;
}

int attributeOf(const Gpu& gpu, DeviceAttribute attribute) {
  using A = DeviceAttribute;
  const std::map<A, unsigned> values = {
      {A::MaxThreadsPerBlock, 1024},
      {A::MaxBlockX, 1024},
      {A::MaxBlockY, 1024},
      {A::MaxBlockZ, 64},
      {A::MaxGridX, INT32_MAX},
      {A::MaxGridY, 65535},
      {A::MaxGridZ, 65535},
      {A::WarpSize, 32},
      {A::MaxPitch, INT32_MAX},
      {A::Multiprocessors, 4},
      {A::CapabilityMajor, gpu.sm / 10},
      {A::CapabilityMinor, gpu.sm % 10},
      {A::ConcurrentManagedAccess, fromEnvironment("STAND_IN_CONCURRENT_MANAGED", 1)},
      {A::MaxSharedBytesOptIn, kMaxSharedBytes},
  };
  require(values.count(attribute) == 1);
  return static_cast<int>(values.at(attribute));
}

}  // namespace

STAND_IN_EXPORT Result cuInit(unsigned flags) {
  return withoutContext({__func__, -1}, [&] {
    require(flags == 0);
    initialized = true;
  });
}

STAND_IN_EXPORT Result cuDriverGetVersion(int* version) {
  return withoutContext({__func__, -1},
                        [&] { *version = fromEnvironment("STAND_IN_DRIVER_VERSION", 13000); });
}

STAND_IN_EXPORT Result cuGetErrorName(Result result, const char** name) {
#define STAND_IN_NAME(code, name) \
  { code, "CUDA_ERROR_" #name }
  static const auto& names = *new std::map<Result, const char*>{
      STAND_IN_NAME(1, INVALID_VALUE),
      STAND_IN_NAME(2, OUT_OF_MEMORY),
      STAND_IN_NAME(3, NOT_INITIALIZED),
      STAND_IN_NAME(4, DEINITIALIZED),
      STAND_IN_NAME(34, STUB_LIBRARY),
      STAND_IN_NAME(100, NO_DEVICE),
      STAND_IN_NAME(101, INVALID_DEVICE),
      STAND_IN_NAME(200, INVALID_IMAGE),
      STAND_IN_NAME(201, INVALID_CONTEXT),
      STAND_IN_NAME(209, NO_BINARY_FOR_GPU),
      STAND_IN_NAME(217, PEER_ACCESS_UNSUPPORTED),
      STAND_IN_NAME(218, INVALID_PTX),
      STAND_IN_NAME(222, UNSUPPORTED_PTX_VERSION),
      STAND_IN_NAME(400, INVALID_HANDLE),
      STAND_IN_NAME(500, NOT_FOUND),
      STAND_IN_NAME(600, NOT_READY),
      STAND_IN_NAME(700, ILLEGAL_ADDRESS),
      STAND_IN_NAME(701, LAUNCH_OUT_OF_RESOURCES),
      STAND_IN_NAME(704, PEER_ACCESS_ALREADY_ENABLED),
      STAND_IN_NAME(710, ASSERT),
      STAND_IN_NAME(711, TOO_MANY_PEERS),
      STAND_IN_NAME(712, HOST_MEMORY_ALREADY_REGISTERED),
      STAND_IN_NAME(713, HOST_MEMORY_NOT_REGISTERED),
      STAND_IN_NAME(719, LAUNCH_FAILED),
      STAND_IN_NAME(801, NOT_SUPPORTED),
      STAND_IN_NAME(803, SYSTEM_DRIVER_MISMATCH),
      STAND_IN_NAME(999, UNKNOWN),
  };
  const auto found = names.find(result);
  if (found == names.end()) return kInvalidValue;  // leaving `name` unwritten, as the stub does
  *name = found->second;
  return kSuccess;
}

STAND_IN_EXPORT Result cuGetErrorString(Result /*result*/, const char** text) {
  *text = "from the stand-in";
  return kSuccess;
}

STAND_IN_EXPORT Result cuDeviceGetCount(int* count) {
  return onDevice({__func__, -1}, 0, [&](Gpu& /*gpu*/) {
    *count = fromEnvironment("STAND_IN_GPUS", static_cast<int>(gpus().size()));
  });
}

STAND_IN_EXPORT Result cuDeviceGet(DeviceHandle* device, int ordinal) {
  return onDevice({__func__, ordinal}, ordinal, [&](Gpu& gpu) { *device = gpu.ordinal; });
}

STAND_IN_EXPORT Result cuDeviceGetName(char* name, int length, DeviceHandle device) {
  return onDevice({__func__, device}, device,
                  [&](Gpu& gpu) { std::snprintf(name, length, "Stand-in GPU %d", gpu.ordinal); });
}

STAND_IN_EXPORT Result cuDeviceGetAttribute(int* value, DeviceAttribute attribute,
                                            DeviceHandle device) {
  return onDevice({__func__, device}, device,
                  [&](Gpu& gpu) { *value = attributeOf(gpu, attribute); });
}

STAND_IN_EXPORT Result cuDeviceTotalMem_v2(size_t* bytes, DeviceHandle device) {
  return onDevice({__func__, device}, device, [&](Gpu& /*gpu*/) { *bytes = totalMemory(); });
}

STAND_IN_EXPORT Result cuDeviceCanAccessPeer(int* can, DeviceHandle device, DeviceHandle peer) {
  return onDevice({__func__, device}, device, [&](Gpu& /*gpu*/) {
    *can = device != peer && fromEnvironment("STAND_IN_PEERS", 1) != 0;
  });
}

STAND_IN_EXPORT Result cuCtxEnablePeerAccess(ContextHandle peer, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    if (flags != 0 || gpuOf(peer) == &call.gpu) refuse(kInvalidValue, "not another GPU");
    if (gpuOf(peer)->retained == 0) refuse(kInvalidContext, "dead handle: the peer was released");
    require(fromEnvironment("STAND_IN_PEERS", 1) != 0, kPeerAccessUnsupported);
    require(!std::exchange(call.gpu.reachesPeer, true), kPeerAccessAlreadyEnabled);
  });
}

STAND_IN_EXPORT Result cuDevicePrimaryCtxRetain(ContextHandle* context, DeviceHandle device) {
  return onDevice({__func__, device}, device, [&](Gpu& gpu) {
    require(gpu.fault == kSuccess, gpu.fault);
    gpu.retained++;
    *context = reinterpret_cast<ContextHandle>(&gpu);
  });
}

STAND_IN_EXPORT Result cuDevicePrimaryCtxRelease_v2(DeviceHandle device) {
  return onDevice({__func__, device, Step::CleansUp::Yes}, device, [&](Gpu& gpu) {
    if (gpu.retained == 0) refuse(kInvalidContext, "dead handle: the context was released");
    if (--gpu.retained == 0) reportLeaks(gpu);
  });
}

STAND_IN_EXPORT Result cuCtxSetCurrent(ContextHandle context) {
  return selecting(__func__, context, [&] { contextStack().back() = gpuOf(context); });
}

STAND_IN_EXPORT Result cuCtxPushCurrent_v2(ContextHandle context) {
  return selecting(__func__, context, [&] { contextStack().push_back(gpuOf(context)); });
}

STAND_IN_EXPORT Result cuCtxPopCurrent_v2(ContextHandle* context) {
  return selecting(__func__, nullptr, [&] {
    if (contextStack().size() == 1) refuse(kInvalidContext, "wrong context: none was pushed");
    *context = reinterpret_cast<ContextHandle>(contextStack().back());
    contextStack().pop_back();
  });
}

}  // namespace stand_in
