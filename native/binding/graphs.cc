// The addon's side of lib/native/graphs.ts.
#include "runtime/graphs.h"

#include <vector>

#include "binding/call.h"
#include "binding/exports.h"
#include "binding/thread-state.h"

namespace offload::binding {
namespace {

Napi::Value createGraph(Call call) {
  return fromSize(call.Env(), graphs::add(deviceOf(call), toInt(call[1]), toBytes(call[2])));
}

void releaseGraphs(Call call) {
  const auto list = call[1].As<Napi::Array>();
  std::vector<graphs::Id> ids(list.Length());
  for (uint32_t i = 0; i < ids.size(); i++) ids[i] = toSize(list[i]);
  graphs::release(ids, ThreadState::of(call[0]).rings());
}

}  // namespace

void exportGraphs(Napi::Object exports) {
  define<createGraph>(exports, "createGraph");
  define<releaseGraphs>(exports, "releaseGraphs");
}

}  // namespace offload::binding
