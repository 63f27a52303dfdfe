// What staging needs from a GPU backend.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend.h"

namespace offload::staging {

enum class Direction : bool { Upload, Download };

// `rows` runs of `bytes`, with a pitch for each side.
struct Copy {
  Direction direction = Direction::Upload;
  Address device = 0;
  std::byte* host = nullptr;
  uint64_t bytes = 0;
  uint64_t rows = 1;
  uint64_t devicePitch = 0;
  uint64_t hostPitch = 0;
};

// One stream's way to the device. Copies run in order with each other and with its kernels.
class Engine {
 public:
  static constexpr unsigned kFences = 4;

  virtual ~Engine() = default;
  // Queues a copy whose host side the device can reach.
  virtual void start(const Copy& copy) = 0;
  // Does a copy whose host side is not pinned at all, and waits for it.
  virtual void copyPageable(const Copy& copy) = 0;
  // Puts a fence behind the work queued so far.
  virtual void setFence(unsigned fence) = 0;
  virtual void waitForFence(unsigned fence) = 0;
  virtual void waitForAll() = 0;
};

}  // namespace offload::staging
