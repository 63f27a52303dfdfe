// Converts the arguments, results and errors of the functions that JavaScript calls.
#pragma once

#include <napi.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "error.h"
#include "runtime/device.h"

namespace offload::binding {

// The arguments of a call. Only lib/ calls the addon, so their types are trusted.
using Call = const Napi::CallbackInfo&;

inline int32_t toInt(const Napi::Value& value) { return value.As<Napi::Number>().Int32Value(); }
inline uint32_t toUnsigned(const Napi::Value& value) {
  return value.As<Napi::Number>().Uint32Value();
}
inline uint64_t toSize(const Napi::Value& value) {
  return static_cast<uint64_t>(value.As<Napi::Number>().Int64Value());
}
inline std::string toString(const Napi::Value& value) { return value.As<Napi::String>(); }
std::vector<std::string> toStrings(const Napi::Value& array);
std::vector<std::byte> toBytes(const Napi::Value& uint8Array);
// The array has a ring and a position for each.
std::vector<Event> toEvents(const Napi::Value& array);
// A call about a device has its handle as the first argument.
inline Device& deviceOf(Call call) { return Device::at(toInt(call[0])); }

inline Napi::Value fromInt(Napi::Env env, int32_t value) { return Napi::Number::New(env, value); }
inline Napi::Value fromSize(Napi::Env env, uint64_t value) {
  return Napi::Number::New(env, static_cast<double>(value));
}
Napi::Value fromBytes(Napi::Env env, const std::vector<std::byte>& bytes);

// A plain Error with a `code`, which lib/native turns into an OffloadError.
Napi::Error fromError(Napi::Env env, const Error& error);

// Runs `body`, and lets any native exception reach JavaScript instead of ending the process.
template <class Body>
auto translated(Napi::Env env, const Body& body) {
  try {
    return body();
  } catch (const Napi::Error&) {
    throw;
  } catch (const std::exception&) {
    throw fromError(env, currentError());
  }
}

// Exports a function that takes a Call and returns a Napi::Value or nothing.
template <auto function>
void define(Napi::Object exports, const char* name) {
  const auto entry = [](Call call) {
    return translated(call.Env(), [&] { return function(call); });
  };
  exports.Set(name, Napi::Function::New(exports.Env(), entry, name));
}

}  // namespace offload::binding
