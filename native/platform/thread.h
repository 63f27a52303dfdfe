#pragma once

#include <functional>

namespace offload::platform {

// Starts a detached thread. `name` shows in debuggers and `top`, and has at most 15 characters.
void startThread(const char* name, std::function<void()> body);

bool isMainThread();

}  // namespace offload::platform
