// The driver operations that a GPU backend provides. gpu/stream.h builds a Stream on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend.h"

namespace offload::gpu {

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

// A point in an engine's work, like a CUDA event. Any thread may use it.
class Event {
 public:
  virtual ~Event() = default;
  // Throws if the work failed. Even then, that work has stopped.
  virtual void wait() = 0;
  // Returns milliseconds on the context's clock. The event must be timed and complete.
  virtual double time() = 0;
};

// Submits work that the device runs in order. A call blocks only if the device has no room for
// more.
class Engine {
 public:
  virtual ~Engine() = default;

  // Starts a copy. The device must be able to reach the host bytes.
  virtual void start(const Copy& copy) = 0;
  // Lets start() take ordinary memory for as long as the result lives.
  virtual std::shared_ptr<void> makeReachable(std::byte* host, uint64_t bytes) = 0;
  virtual bool isManaged(const std::byte* host) const = 0;

  // These are as in Stream, but fill() returns false if the device has no fill of its own.
  virtual void copy(Address target, Address source, uint64_t bytes) = 0;
  virtual void copyWithPeer(const PeerCopy& /*copy*/) {
    throw Error(Status::Unsupported, "This GPU has no direct path to another.");
  }
  virtual bool fill(Address target, uint64_t bytes, uint32_t pattern, uint32_t width) = 0;
  virtual void launch(const Launch& launch) = 0;
  virtual std::unique_ptr<ExecutableGraph> instantiate(const std::vector<GraphNode>& /*nodes*/) {
    return nullptr;
  }
  virtual void launchGraph(ExecutableGraph& /*graph*/) {}

  virtual std::shared_ptr<Event> record(Timed timed) = 0;
  // Waits for the work so far without using an event, and may spin. It throws as Event::wait does.
  virtual void finish() = 0;
  // Makes later work wait for an event of another engine in the same context.
  virtual void enqueueWait(const Event& event) = 0;
};

}  // namespace offload::gpu
