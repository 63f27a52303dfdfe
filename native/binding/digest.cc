#include "binding/call.h"
#include "binding/exports.h"
#include "sha256.h"

namespace offload::binding {
namespace {

Napi::Value digestBytes(Call call) {
  const auto bytes = call[0].As<Napi::Uint8Array>();
  return Napi::String::New(call.Env(), sha256(bytes.Data(), bytes.ByteLength()));
}

}  // namespace

void exportDigest(Napi::Object exports) { define<digestBytes>(exports, "sha256"); }

}  // namespace offload::binding
