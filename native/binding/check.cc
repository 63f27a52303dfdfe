// The addon's side of lib/native/check.ts.
#include <algorithm>
#include <utility>

#include "binding/call.h"
#include "binding/exports.h"
#include "check/allocations.h"
#include "check/tickets.h"
#include "check/verdict.h"

namespace offload::binding {
namespace {

check::GlobalArray toGlobalArray(const Napi::Object& object) {
  const uint64_t start = toSize(object.Get("address"));
  return {toString(object.Get("label")), start, start + toSize(object.Get("bytes"))};
}

Napi::Value openTicket(Call call) {
  const auto object = call[0].As<Napi::Object>();
  check::Terms terms;
  terms.kernel = toString(object.Get("kernel"));
  terms.time = check::allocations::tick();
  terms.mostShadowBytes = toSize(object.Get("mostShadowBytes"));
  terms.isStrict = object.Get("isStrict").ToBoolean();
  const auto arguments = object.Get("arguments").As<Napi::Array>();
  for (uint32_t i = 0; i < arguments.Length(); i++) {
    terms.arguments.push_back(toGlobalArray(arguments.Get(i).As<Napi::Object>()));
  }
  return fromInt(call.Env(), check::tickets::open(std::move(terms), toInt(call[1])));
}

Napi::Value fromIndex(Napi::Env env, const offload_abi::Index& index) {
  auto array = Napi::Array::New(env);
  for (const uint32_t value : {index.x, index.y, index.z}) array.Set(array.Length(), value);
  return array;
}

Napi::Value fromFinding(Napi::Env env, const check::Finding& finding) {
  auto threads = Napi::Array::New(env);
  for (const check::Side& side : finding.sides) {
    auto thread = Napi::Object::New(env);
    thread.Set("role", side.role);
    thread.Set("place", side.place);
    thread.Set("block", fromIndex(env, side.block));
    thread.Set("thread", fromIndex(env, side.thread));
    threads.Set(threads.Length(), thread);
  }
  auto object = Napi::Object::New(env);
  object.Set("kind", finding.kind);
  object.Set("array", finding.variable);
  object.Set("problem", finding.problem);
  object.Set("fix", finding.fix);
  object.Set("threads", threads);
  return object;
}

Napi::Value closeTicket(Call call) {
  const Napi::Env env = call.Env();
  const check::Report report = check::tickets::close(toInt(call[0]));
  auto findings = Napi::Array::New(env);
  for (const auto& each : report.findings) findings.Set(findings.Length(), fromFinding(env, each));
  auto object = Napi::Object::New(env);
  object.Set("findings", findings);
  object.Set("omitted", fromSize(env, report.omitted));
  return object;
}

Napi::Value isDeviceChecked(Call call) {
  return Napi::Boolean::New(call.Env(), deviceOf(call).info().isChecked);
}

// A kernel may reach the old address through a stored pointer, so all pending work counts as using
// it.
void renewBlock(Call call) {
  Device& device = deviceOf(call);
  const auto resources = device.resources();
  if (!resources) return;
  const auto isIdle = [uses = device.pendingWork()] {
    return std::none_of(uses.begin(), uses.end(),
                        [](const Event& use) { return use.ring->isPending(use.position); });
  };
  auto& address = heap::at<double>(toInt(call[2]));
  address =
      static_cast<double>(resources->renew(static_cast<Address>(address), toSize(call[1]), isIdle));
}

void describeArray(Call call) {
  check::allocations::describe(toGlobalArray(call[0].As<Napi::Object>()), call[1].ToBoolean());
}

void setFreed(Call call) { check::allocations::setFreed(toSize(call[0]), call[1].ToBoolean()); }

void exposeArray(Call call) { check::allocations::expose(toSize(call[0])); }

void failProcess(Call /*call*/) { check::failProcess(); }

Napi::Value noteExitStatus(Call call) {
  return Napi::Boolean::New(call.Env(), check::noteExitStatus(toInt(call[0])));
}

}  // namespace

void exportCheck(Napi::Object exports) {
  define<openTicket>(exports, "openTicket");
  define<closeTicket>(exports, "closeTicket");
  define<isDeviceChecked>(exports, "isDeviceChecked");
  define<renewBlock>(exports, "renewBlock");
  define<describeArray>(exports, "describeArray");
  define<setFreed>(exports, "setFreed");
  define<exposeArray>(exports, "exposeArray");
  define<failProcess>(exports, "failProcess");
  define<noteExitStatus>(exports, "noteExitStatus");
}

}  // namespace offload::binding
