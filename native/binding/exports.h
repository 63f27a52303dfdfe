// Each file in this folder exports one group of functions. lib/native declares their types.
#pragma once

#include <napi.h>

namespace offload::binding {

void exportCheck(Napi::Object exports);
void exportCompilers(Napi::Object exports);
void exportDevices(Napi::Object exports);
void exportGraphs(Napi::Object exports);
void exportMemory(Napi::Object exports);
void exportModules(Napi::Object exports);
void exportProbes(Napi::Object exports);
void exportProcesses(Napi::Object exports);
void exportQueues(Napi::Object exports);
void exportThreads(Napi::Object exports);

}  // namespace offload::binding
