#include "cuda/graph.h"

#include <algorithm>
#include <variant>

#include "cuda/arguments.h"
#include "cuda/module.h"

namespace offload::cuda {
namespace {

// A node copies or fills a row, and the driver limits a row's pitch to just under 2 GiB.
constexpr uint64_t kMostRowBytes = uint64_t{1} << 30;
// Some drivers crash when a node has over 4 KiB of arguments. This leaves room for their padding.
constexpr uint32_t kMostNodeArgumentBytes = 3 << 10;

bool hasLargeArguments(const GraphNode& node) {
  const auto* launch = std::get_if<Launch>(&node);
  return launch != nullptr && launch->argumentBytes > kMostNodeArgumentBytes;
}

// A graph in which each node depends on the one before it.
class NodeChain {
 public:
  explicit NodeChain(const PrimaryContext& context)
      : context_(context.handle()), driver_(context.driver()) {
    driver_.check(driver_.cuGraphCreate(&handle_, 0), "create a graph");
  }
  ~NodeChain() { driver_.cuGraphDestroy(handle_); }
  NodeChain(const NodeChain&) = delete;
  NodeChain& operator=(const NodeChain&) = delete;

  GraphHandle handle() const { return handle_; }

  void add(const Launch& launch) {
    auto& function = static_cast<CudaFunction&>(*launch.function);
    function.allowSharedBytes(launch.sharedBytes);
    arguments_.set(launch);
    const KernelNode node{function.handle(),  launch.grid,       launch.block,
                          launch.sharedBytes, arguments_.list(), arguments_.extra()};
    append(driver_.cuGraphAddKernelNode_v2, &node);
  }

  void add(const DeviceCopy& copy) {
    Copy3D node;
    node.source.type = node.target.type = MemoryType::Device;
    for (uint64_t done = 0; done < copy.bytes; done += kMostRowBytes) {
      node.source.device = copy.source + done;
      node.target.device = copy.target + done;
      node.rowBytes = std::min(copy.bytes - done, kMostRowBytes);
      append(driver_.cuGraphAddMemcpyNode, &node, context_);
    }
  }

  void add(const Fill& fill) {
    FillNode node;
    node.value = fill.pattern & (UINT32_MAX >> (32 - 8 * fill.width));
    node.elementBytes = fill.width;
    for (uint64_t done = 0; done < fill.bytes; done += kMostRowBytes) {
      node.target = fill.target + done;
      node.rowElements = std::min(fill.bytes - done, kMostRowBytes) / fill.width;
      append(driver_.cuGraphAddMemsetNode, &node, context_);
    }
  }

 private:
  template <class AddNode, class... Rest>
  void append(AddNode addNode, Rest... rest) {
    const bool isFirst = last_ == nullptr;
    NodeHandle node = nullptr;
    driver_.check(addNode(&node, handle_, isFirst ? nullptr : &last_, isFirst ? 0 : 1, rest...),
                  "add to a graph");
    last_ = node;
  }

  const ContextHandle context_;
  const Driver& driver_;
  GraphHandle handle_ = nullptr;
  NodeHandle last_ = nullptr;
  KernelArguments arguments_;
};

}  // namespace

std::unique_ptr<CudaGraph> CudaGraph::instantiate(const PrimaryContext& context,
                                                  const std::vector<GraphNode>& nodes) {
  if (!context.driver().hasGraphs() || std::any_of(nodes.begin(), nodes.end(), hasLargeArguments)) {
    return nullptr;
  }
  NodeChain chain(context);
  for (const GraphNode& node : nodes) std::visit([&](const auto& each) { chain.add(each); }, node);
  // An executable has its own copy of the nodes, so the chain may go.
  return std::make_unique<CudaGraph>(context, chain.handle());
}

CudaGraph::CudaGraph(const PrimaryContext& context, GraphHandle graph)
    : context_(context), driver_(context.driver()) {
  driver_.check(driver_.cuGraphInstantiateWithFlags(&handle_, graph, 0), "instantiate a graph");
}

CudaGraph::~CudaGraph() {
  context_.cleanUp([&] { driver_.cuGraphExecDestroy(handle_); });
}

void CudaGraph::launch(StreamHandle stream) {
  driver_.check(driver_.cuGraphLaunch(handle_, stream), "launch a graph");
}

}  // namespace offload::cuda
