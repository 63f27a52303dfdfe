// Switches between stacks by a call. x86-64 kernels do it inline instead, except on Windows.
#pragma once

#include <cstddef>
#include <memory>

namespace offload::platform {

class Contexts {
 public:
  explicit Contexts(size_t count);
  ~Contexts();
  Contexts(const Contexts&) = delete;
  Contexts& operator=(const Contexts&) = delete;

  // Returns a context in which a running stack can be saved.
  void* at(size_t index);
  // Returns a context that starts at `entry`, which must not return. The stack is an area of
  // GuardedPages with Use::Stacks, less a few bytes at its end.
  void* start(size_t index, void (*entry)(), std::byte* stack, size_t bytes);
  static void switchTo(void* from, void* to);

 private:
  struct Saved;
  std::unique_ptr<Saved[]> saved_;  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace offload::platform
