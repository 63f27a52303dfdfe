#include "platform/contexts.h"

#include <ucontext.h>

namespace offload::platform {

struct Contexts::Saved {
  ucontext_t context;
};

Contexts::Contexts(size_t count) : saved_(new Saved[count]()) {}

Contexts::~Contexts() = default;

void* Contexts::at(size_t index) { return &saved_[index].context; }

void* Contexts::start(size_t index, void (*entry)(), std::byte* stack, size_t bytes) {
  ucontext_t& context = saved_[index].context;
  getcontext(&context);
  context.uc_stack.ss_sp = stack;
  context.uc_stack.ss_size = bytes;
  context.uc_link = nullptr;
  makecontext(&context, entry, 0);
  return &context;
}

void Contexts::switchTo(void* from, void* to) {
  swapcontext(static_cast<ucontext_t*>(from), static_cast<ucontext_t*>(to));
}

}  // namespace offload::platform
