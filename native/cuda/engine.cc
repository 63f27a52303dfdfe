#include "cuda/engine.h"

namespace offload::cuda {

using staging::Copy;
using staging::Direction;

CudaEngine::CudaEngine(const PrimaryContext& context, uint64_t maxPitch)
    : context_(context),
      driver_(context.driver()),
      maxPitch_(maxPitch),
      end_(context, Event::Timed::No) {
  for (unsigned i = 0; i < kFences; i++) fences_.emplace_back(context, Event::Timed::No);
  const PrimaryContext::Scope scope(context_);
  // Non-blocking, or other libraries' work on the null stream would hold ours up.
  driver_.check(driver_.cuStreamCreate(&handle_, kStreamNonBlocking), "create a stream");
}

CudaEngine::~CudaEngine() {
  context_.cleanUp([&] { driver_.cuStreamDestroy_v2(handle_); });
}

void CudaEngine::start(const Copy& copy) {
  const auto fits = [&](uint64_t pitch) { return pitch >= copy.bytes && pitch <= maxPitch_; };
  if (copy.rows > 1 && fits(copy.devicePitch) && fits(copy.hostPitch)) return startRows(copy);
  for (uint64_t row = 0; row < copy.rows; row++) startRow(copy, row);
}

void CudaEngine::copyPageable(const Copy& copy) {
  // Left to the driver, the wait for earlier work would spin.
  waitForAll();
  start(copy);
  waitForAll();
}

void CudaEngine::waitForAll() {
  if (pollBriefly([&] { return driver_.cuStreamQuery(handle_); }) == kNotReady) {
    end_.record(handle_);
    end_.sleepUntilDone();
  }
  // Returns at once by now. Unlike a query, it prints what the kernels have printed.
  driver_.check(driver_.cuStreamSynchronize(handle_), "wait for the device");
}

void CudaEngine::startRow(const Copy& copy, uint64_t row) {
  const Pointer device = copy.device + row * copy.devicePitch;
  std::byte* host = copy.host + row * copy.hostPitch;
  if (copy.direction == Direction::Upload) {
    driver_.check(driver_.cuMemcpyHtoDAsync_v2(device, host, copy.bytes, handle_), "upload");
  } else {
    driver_.check(driver_.cuMemcpyDtoHAsync_v2(host, device, copy.bytes, handle_), "download");
  }
}

void CudaEngine::startRows(const Copy& copy) {
  Copy2D::Side host;
  host.type = MemoryType::Host;
  host.host = copy.host;
  host.pitch = copy.hostPitch;
  Copy2D::Side device;
  device.type = MemoryType::Device;
  device.device = copy.device;
  device.pitch = copy.devicePitch;

  const bool up = copy.direction == Direction::Upload;
  const Copy2D rows{up ? host : device, up ? device : host, copy.bytes, copy.rows};
  driver_.check(driver_.cuMemcpy2DAsync_v2(&rows, handle_), up ? "upload" : "download");
}

}  // namespace offload::cuda
