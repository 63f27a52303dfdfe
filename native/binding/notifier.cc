#include "binding/notifier.h"

#include <utility>

namespace offload::binding {
namespace {

void deliver(napi_env env, napi_value callback, void* /*context*/, void* data) {
  if (env == nullptr) return;
  napi_value receiver = nullptr;
  napi_value value = nullptr;
  napi_get_undefined(env, &receiver);
  napi_create_int32(env, static_cast<int32_t>(reinterpret_cast<intptr_t>(data)), &value);
  // This fails only while the thread is being terminated.
  napi_call_function(env, receiver, callback, 1, &value, nullptr);
}

}  // namespace

std::shared_ptr<Notifier> Notifier::create(const Napi::Function& callback,
                                           std::function<void()> onClosed) {
  using Owner = std::shared_ptr<Notifier>;
  const auto finalize = [](napi_env, void* data, void*) {
    const std::unique_ptr<Owner> owner(static_cast<Owner*>(data));
    Notifier& self = **owner;
    {
      const std::lock_guard lock(self.mutex_);
      self.function_ = nullptr;
    }
    if (self.onClosed_) self.onClosed_();
  };

  const Napi::Env env = callback.Env();
  auto notifier = std::make_shared<Notifier>();
  notifier->onClosed_ = std::move(onClosed);
  auto owner = std::make_unique<Owner>(notifier);
  const napi_status status = napi_create_threadsafe_function(
      env, callback, nullptr, Napi::String::New(env, "gpu-offload"), 0, 1, owner.get(), finalize,
      nullptr, deliver, &notifier->function_);
  if (status != napi_ok) throw Napi::Error::New(env);
  static_cast<void>(owner.release());  // `finalize` owns it now
  return notifier;
}

void Notifier::notify(int32_t value) {
  const std::lock_guard lock(mutex_);
  if (function_ == nullptr) return;
  void* data = reinterpret_cast<void*>(static_cast<intptr_t>(value));
  if (napi_call_threadsafe_function(function_, data, napi_tsfn_nonblocking) == napi_closing) {
    function_ = nullptr;
  }
}

void Notifier::close() {
  const std::lock_guard lock(mutex_);
  if (function_ == nullptr) return;
  napi_release_threadsafe_function(std::exchange(function_, nullptr), napi_tsfn_release);
}

void Notifier::keepAlive(Napi::Env env, bool keep) {
  const std::lock_guard lock(mutex_);
  if (function_ == nullptr) return;
  (keep ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(env, function_);
}

}  // namespace offload::binding
