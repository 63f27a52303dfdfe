// The addon's side of lib/native/modules.ts.
#include <utility>

#include "binding/call.h"
#include "binding/exports.h"
#include "binding/job.h"
#include "runtime/backends.h"

namespace offload::binding {
namespace {

// A registered module on a device, read from the first three arguments of a call. It keeps nothing
// alive, so a job may hold a copy.
class Registration {
 public:
  explicit Registration(Call call)
      : device_(deviceOf(call)), epoch_(toInt(call[1])), id_(toInt(call[2])) {}

  // Throws StaleHandle if the device has shut down since the caller read its epoch.
  template <class Body>
  auto use(const Body& body) const {
    const auto resources = device_.resources(epoch_);
    if (!resources) throw Error(Status::StaleHandle, "The device has been shut down.");
    return device_.noticingLoss([&] { return body(*resources, id_); });
  }

  template <class Body>
  auto useImage(size_t slot, const Body& body) const {
    return use([&](DeviceResources& resources, int32_t id) {
      const std::vector<LoadedImage> images = resources.imagesOf(id);
      if (slot >= images.size()) throw Error(Status::StaleHandle, "The module has been unloaded.");
      return body(*images[slot].module);
    });
  }

 private:
  Device& device_;
  int32_t epoch_;
  int32_t id_;
};

Napi::Value loadedManifests(Call call) {
  return Registration(call).use([&](DeviceResources& resources, int32_t id) {
    auto result = Napi::Array::New(call.Env());
    for (const auto& image : resources.imagesOf(id)) result.Set(result.Length(), image.manifest);
    return result;
  });
}

Napi::Value loadImage(Call call) {
  auto work = [registration = Registration(call), slot = toUnsigned(call[3]),
               image = toBytes(call[4]), manifest = toString(call[5]), owner = toInt(call[6]),
               kernels = toStrings(call[7])] {
    const bool loaded = registration.use([&](DeviceResources& resources, int32_t id) {
      return resources.load(id, slot, image, kernels, manifest, owner);
    });
    return [loaded](Napi::Env env) { return Napi::Boolean::New(env, loaded); };
  };
  return startJob(call.Env(), std::move(work));
}

Napi::Value describe(Napi::Env env, Address handle, const FunctionInfo& info,
                     const Parameters& layouts) {
  auto object = Napi::Object::New(env);
  object.Set("handle", fromSize(env, handle));
  object.Set("maxThreadsPerBlock", info.maxThreadsPerBlock);
  object.Set("maxDynamicSharedBytes", info.maxDynamicSharedBytes);
  object.Set("isChecked", info.isChecked);
  if (!layouts) return object;
  auto parameters = Napi::Array::New(env);
  for (const ParameterLayout& layout : *layouts) {
    auto parameter = Napi::Object::New(env);
    parameter.Set("offset", layout.offset);
    parameter.Set("size", layout.size);
    parameters.Set(parameters.Length(), parameter);
  }
  object.Set("parameters", parameters);
  return object;
}

// This is a job because a driver that loads lazily does the real loading here.
Napi::Value findFunction(Call call) {
  return startJob(call.Env(), [registration = Registration(call), slot = toUnsigned(call[3]),
                               symbol = toString(call[4]), isBare = call[5].ToBoolean().Value()] {
    return registration.useImage(slot, [&](Module& module) -> JobResult {
      const Function& function = module.function(symbol);
      return [handle = reinterpret_cast<Address>(&function), info = function.info(),
              parameters = isBare ? function.readParameters() : std::nullopt](Napi::Env env) {
        return describe(env, handle, info, parameters);
      };
    });
  });
}

Napi::Value findVariable(Call call) {
  return startJob(call.Env(), [registration = Registration(call), symbol = toString(call[3])] {
    return registration.useImage(0, [&](Module& module) -> JobResult {
      return [variable = module.variable(symbol)](Napi::Env env) {
        auto object = Napi::Object::New(env);
        object.Set("address", fromSize(env, variable.address));
        object.Set("bytes", fromSize(env, variable.bytes));
        return object;
      };
    });
  });
}

Napi::Value unloadModule(Call call) {
  auto unloadedFrom = Napi::Array::New(call.Env());
  for (Device* device : openDevices()) {
    auto resources = device->resources();
    if (!resources) continue;
    std::vector<LoadedImage> images = resources->takeImagesOf(toInt(call[0]));
    if (images.empty()) continue;
    // The task holds the device's resources until the images are gone, since they need its context.
    auto unload = [resources = std::move(resources), images = std::move(images)]() mutable {
      images.clear();
    };
    device->deferredReleases().schedule(device->pendingWork(), std::move(unload));
    unloadedFrom.Set(unloadedFrom.Length(), device->index());
  }
  return unloadedFrom;
}

Napi::Value loadedModuleCount(Call call) {
  const auto resources = deviceOf(call).resources();
  return fromSize(call.Env(), resources ? resources->moduleCount() : 0);
}

}  // namespace

void exportModules(Napi::Object exports) {
  define<loadedManifests>(exports, "loadedManifests");
  define<loadImage>(exports, "loadImage");
  define<findFunction>(exports, "findFunction");
  define<findVariable>(exports, "findVariable");
  define<unloadModule>(exports, "unloadModule");
  define<loadedModuleCount>(exports, "loadedModuleCount");
}

}  // namespace offload::binding
