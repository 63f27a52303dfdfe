#include "platform/thread.h"

#include <pthread.h>

#include <memory>
#include <system_error>
#include <utility>

#include "platform/posix/variants.h"

namespace offload::platform {
namespace {

void* runThread(void* argument) noexcept {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  nameThisThread(start->name);
  start->body();
  return nullptr;
}

}  // namespace

void startThread(const char* name, std::function<void()> body) {
  auto start = std::make_unique<ThreadStart>(ThreadStart{name, std::move(body)});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
#ifndef __GLIBC__
  // glibc follows `ulimit -s`. musl's and macOS's own sizes are less than a kernel may use.
  pthread_attr_setstacksize(&attributes, kThreadStackBytes);
#endif
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, runThread, start.get());
  pthread_attr_destroy(&attributes);
  if (failure != 0) {
    throw std::system_error(failure, std::generic_category(),
                            "The system refuses to start another thread. Raise the limit on "
                            "processes (ulimit -u, or a container's pids limit) or on address "
                            "space (ulimit -v)");
  }
  // The thread owns it now.
  [[maybe_unused]] const ThreadStart* const given = start.release();
}

}  // namespace offload::platform
