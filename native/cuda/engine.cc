#include "cuda/engine.h"

#include "cuda/graph.h"
#include "cuda/module.h"

namespace offload::cuda {

using gpu::Copy;
using gpu::Direction;

CudaEngine::CudaEngine(CudaContext& context)
    : context_(context), driver_(context.primary().driver()) {
  const PrimaryContext::Scope scope(context_.primary());
  // The stream is non-blocking, or other libraries' work on the null stream would hold it up.
  driver_.check(driver_.cuStreamCreate(&handle_, kStreamNonBlocking), "create a stream");
}

CudaEngine::~CudaEngine() {
  context_.primary().cleanUp([&] { driver_.cuStreamDestroy_v2(handle_); });
}

void CudaEngine::start(const Copy& copy) {
  enter();
  const auto fits = [&](uint64_t pitch) {
    return pitch >= copy.bytes && pitch <= context_.maxPitch();
  };
  if (copy.rows > 1 && fits(copy.devicePitch) && fits(copy.hostPitch)) return startRows(copy);
  for (uint64_t row = 0; row < copy.rows; row++) startRow(copy, row);
}

void CudaEngine::copy(Address target, Address source, uint64_t bytes) {
  driver_.check(driver_.cuMemcpyDtoDAsync_v2(target, source, bytes, enter()), "copy");
}

void CudaEngine::copyWithPeer(const PeerCopy& copy) {
  auto& peer = static_cast<CudaContext&>(*copy.peer);
  const ContextHandle ours = context_.primary().handle();
  const ContextHandle theirs = peer.primary().handle();
  try {
    context_.enablePeerAccess(peer);
    peer.enablePeerAccess(context_);
    driver_.check(
        driver_.cuMemcpyPeerAsync(copy.target, copy.peerIsTarget ? theirs : ours, copy.source,
                                  copy.peerIsTarget ? ours : theirs, copy.bytes, enter()),
        "copy between two GPUs");
  } catch (const Error& error) {
    // The fault may be the other GPU's, so the error is not fatal here. If it is this GPU's, the
    // next call reports it again.
    throw Error(error.status(), error.what());
  }
}

bool CudaEngine::fill(Address target, uint64_t bytes, uint32_t pattern, uint32_t width) {
  const StreamHandle stream = enter();
  const size_t count = bytes / width;
  Result result = kSuccess;
  if (width == 1) {
    result = driver_.cuMemsetD8Async(target, static_cast<uint8_t>(pattern), count, stream);
  } else if (width == 2) {
    result = driver_.cuMemsetD16Async(target, static_cast<uint16_t>(pattern), count, stream);
  } else {
    result = driver_.cuMemsetD32Async(target, pattern, count, stream);
  }
  driver_.check(result, "fill");
  return true;
}

void CudaEngine::launch(const Launch& launch) {
  const StreamHandle stream = enter();
  auto& function = static_cast<CudaFunction&>(*launch.function);
  function.allowSharedBytes(launch.sharedBytes);
  arguments_.set(launch);
  const Dim3& grid = launch.grid;
  const Dim3& block = launch.block;
  driver_.check(driver_.cuLaunchKernel(function.handle(), grid[0], grid[1], grid[2], block[0],
                                       block[1], block[2], launch.sharedBytes, stream,
                                       arguments_.list(), arguments_.extra()),
                "launch a kernel");
}

std::unique_ptr<ExecutableGraph> CudaEngine::instantiate(const std::vector<GraphNode>& nodes) {
  enter();
  return CudaGraph::instantiate(context_.primary(), nodes);
}

void CudaEngine::launchGraph(ExecutableGraph& graph) {
  static_cast<CudaGraph&>(graph).launch(enter());
}

std::shared_ptr<gpu::Event> CudaEngine::record(Timed timed) {
  return context_.events().record(enter(), timed);
}

void CudaEngine::finish() {
  try {
    driver_.check(driver_.cuStreamSynchronize(enter()), "wait for the device");
  } catch (const Error&) {
    context_.primary().drain(handle_);
    throw;
  }
}

StreamHandle CudaEngine::enter() {
  context_.primary().bind();
  return handle_;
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
