#include <napi.h>

#include "binding/exports.h"

namespace {

Napi::Object initialize(Napi::Env /*env*/, Napi::Object exports) {
  offload::binding::exportCheck(exports);
  offload::binding::exportCompilers(exports);
  offload::binding::exportDevices(exports);
  offload::binding::exportGraphs(exports);
  offload::binding::exportMemory(exports);
  offload::binding::exportModules(exports);
  offload::binding::exportProbes(exports);
  offload::binding::exportProcesses(exports);
  offload::binding::exportQueues(exports);
  offload::binding::exportThreads(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(gpu_offload, initialize)
