// The addon's side of lib/native/graphs.ts.
#include "runtime/graphs.h"

#include "binding/call.h"
#include "binding/exports.h"

namespace offload::binding {
namespace {

Napi::Value createGraph(Call call) {
  return fromSize(call.Env(), graphs::add(deviceOf(call), toInt(call[1]), toBytes(call[2])));
}

void releaseGraph(Call call) { graphs::release(toSize(call[0]), toEvents(call[1])); }

}  // namespace

void exportGraphs(Napi::Object exports) {
  define<createGraph>(exports, "createGraph");
  define<releaseGraph>(exports, "releaseGraph");
}

}  // namespace offload::binding
