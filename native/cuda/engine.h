#pragma once

#include <vector>

#include "cuda/arguments.h"
#include "cuda/context.h"
#include "gpu/engine.h"

namespace offload::cuda {

// A CUDA stream. Any thread may make or destroy one. A thread that uses one is left with the
// stream's context current.
class CudaEngine final : public gpu::Engine {
 public:
  explicit CudaEngine(CudaContext& context);
  ~CudaEngine() override;

  void start(const gpu::Copy& copy) override;
  // The driver takes ordinary memory as it is.
  std::shared_ptr<void> makeReachable(std::byte* /*host*/, uint64_t /*bytes*/) override {
    return nullptr;
  }
  bool isManaged(const std::byte* host) const override { return context_.isManaged(host); }
  void copy(Address target, Address source, uint64_t bytes) override;
  void copyWithPeer(const PeerCopy& copy) override;
  bool fill(Address target, uint64_t bytes, uint32_t pattern, uint32_t width) override;
  void launch(const Launch& launch) override;
  std::unique_ptr<ExecutableGraph> instantiate(const std::vector<GraphNode>& nodes) override;
  void launchGraph(ExecutableGraph& graph) override;
  std::shared_ptr<gpu::Event> record(Timed timed) override;
  void finish() override;
  void enqueueWait(const gpu::Event& event) override {
    context_.events().enqueueWait(enter(), event);
  }

 private:
  StreamHandle enter();
  void startRow(const gpu::Copy& copy, uint64_t row);
  void startRows(const gpu::Copy& copy);

  CudaContext& context_;
  const Driver& driver_;
  StreamHandle handle_ = nullptr;
  KernelArguments arguments_;  // kept, so that a launch allocates nothing
};

}  // namespace offload::cuda
