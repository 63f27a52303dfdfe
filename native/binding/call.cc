#include "binding/call.h"

namespace offload::binding {

std::vector<std::string> toStrings(const Napi::Value& array) {
  const auto items = array.As<Napi::Array>();
  std::vector<std::string> strings(items.Length());
  for (uint32_t i = 0; i < strings.size(); i++) strings[i] = toString(items.Get(i));
  return strings;
}

std::vector<std::byte> toBytes(const Napi::Value& uint8Array) {
  const auto array = uint8Array.As<Napi::Uint8Array>();
  const auto* first = reinterpret_cast<const std::byte*>(array.Data());
  return {first, first + array.ByteLength()};
}

std::vector<Event> toEvents(const Napi::Value& array) {
  const auto pairs = array.As<Napi::Array>();
  std::vector<Event> events;
  for (uint32_t i = 0; i < pairs.Length(); i += 2) {
    events.push_back(
        {&Ring::at(toInt(pairs.Get(i))), static_cast<Position>(toInt(pairs.Get(i + 1)))});
  }
  return events;
}

Napi::Value fromBytes(Napi::Env env, const std::vector<std::byte>& bytes) {
  return Napi::Buffer<std::byte>::Copy(env, bytes.data(), bytes.size());
}

Napi::Error fromError(Napi::Env env, const Error& error) {
  Napi::Error result = Napi::Error::New(env, error.what());
  result.Set("code", codeOf(error.status()));
  return result;
}

}  // namespace offload::binding
