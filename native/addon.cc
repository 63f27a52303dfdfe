#include <napi.h>

#include "binding/exports.h"

namespace {

Napi::Object initialize(Napi::Env /*env*/, Napi::Object exports) {
  offload::binding::exportDigest(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(gpu_offload, initialize)
