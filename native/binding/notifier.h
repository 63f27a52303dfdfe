#pragma once

#include <napi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace offload::binding {

// Calls a JavaScript function from any thread, and does nothing once that function's thread is
// gone.
class Notifier {
 public:
  // `onClosed` runs on the JavaScript thread, after close() or as that thread ends.
  static std::shared_ptr<Notifier> create(const Napi::Function& callback,
                                          std::function<void()> onClosed = {});

  void notify(int32_t value);
  void close();
  // Whether the notifier keeps its thread's event loop alive, as it does at first.
  void keepAlive(Napi::Env env, bool keep);

 private:
  std::mutex mutex_;
  napi_threadsafe_function function_ = nullptr;
  std::function<void()> onClosed_;
};

}  // namespace offload::binding
