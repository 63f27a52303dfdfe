#pragma once

#include <memory>
#include <vector>

#include "backend.h"
#include "cuda/primary-context.h"

namespace offload::cuda {

// The driver's executable graph. Its context must be current to make or launch one, but not to
// destroy it.
class CudaGraph final : public ExecutableGraph {
 public:
  // Returns null if the driver has no graphs, or cannot be trusted with these nodes.
  static std::unique_ptr<CudaGraph> instantiate(const PrimaryContext& context,
                                                const std::vector<GraphNode>& nodes);

  CudaGraph(const PrimaryContext& context, GraphHandle graph);
  ~CudaGraph() override;
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;

  void launch(StreamHandle stream);

 private:
  const PrimaryContext& context_;
  const Driver& driver_;
  ExecutableHandle handle_ = nullptr;
};

}  // namespace offload::cuda
