#include "platform/thread.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>
#include <utility>

namespace offload::platform {

void startThread(const char* name, std::function<void()> body) {
  std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  }).detach();
}

bool isMainThread() { return syscall(SYS_gettid) == getpid(); }

}  // namespace offload::platform
