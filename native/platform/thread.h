#pragma once

#include <cstddef>
#include <functional>

namespace offload::platform {

// What Linux usually gives a thread.
constexpr size_t kThreadStackBytes = size_t{8} << 20;

// What startThread hands to the new thread.
struct ThreadStart {
  const char* name;
  std::function<void()> body;
};

// Starts a detached thread. `name` shows in debuggers and `top`, and has at most 15 characters.
void startThread(const char* name, std::function<void()> body);

bool isMainThread();

}  // namespace offload::platform
