// The driver's functions for graphs.
#include <set>
#include <utility>

#include "cuda/memory.h"
#include "cuda/work.h"

namespace stand_in {
namespace {

constexpr size_t kMostNodeArgumentBytes = 4096;

struct Node {
  Stream::Work work;
  std::set<NodeHandle> dependencies;
};

struct Graph : Object {
  static constexpr const char* kKind = "graph";
  explicit Graph(Gpu& gpu) : Object(kKind, gpu) {}

  std::map<NodeHandle, Node> nodes;  // a later node has a higher handle
};

struct Executable : Object {
  static constexpr const char* kKind = "executable";
  explicit Executable(Gpu& gpu) : Object(kKind, gpu) {}

  std::vector<Stream::Work> steps;
  std::set<std::shared_ptr<Object>> held;  // these must outlive it
  std::shared_ptr<Stream> lastStream;      // null until it is launched
  uint64_t lastEnd = 0;
};

// A thread's claim on a graph object. It lasts for the whole call, also while that is parked.
class Claim {
 public:
  explicit Claim(const void* handle) : handle_(handle) {
    const Lock lock = lockAll();
    isAlone_ = lasting<Claimed>().insert(handle).second;
  }
  ~Claim() {
    const Lock lock = lockAll();
    if (isAlone_) lasting<Claimed>().erase(handle_);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  bool isAlone() const { return isAlone_; }

 private:
  struct Claimed : std::set<const void*> {};

  const void* const handle_;
  bool isAlone_ = false;
};

// `frame` is inContext or cleaningUp.
Result onOneThread(decltype(inContext) frame, const char* name, const void* handle,
                   const Body& body) {
  const Claim claim(handle);
  return frame(name, [&](const Call& call) {
    if (!claim.isAlone()) refuse(kInvalidValue, "two threads use one graph object at once");
    body(call);
  });
}

// Where a new node goes, and where its handle does.
struct Place {
  NodeHandle* handle;
  GraphHandle graph;
  const NodeHandle* dependencies;
  size_t count;
};

Result addNode(const char* name, const Place& place,
               const std::function<Stream::Work(const Call&)>& makeWork) {
  return onOneThread(inContext, name, place.graph, [&](const Call& call) {
    static uintptr_t last = 0;
    const auto graph = call.find<Graph>(place.graph);
    Node node{makeWork(call), {}};
    for (size_t i = 0; i < place.count; i++) {
      if (place.dependencies == nullptr || graph->nodes.count(place.dependencies[i]) == 0) {
        refuse(kInvalidValue, "a dependency is not a node of this graph");
      }
      if (!node.dependencies.insert(place.dependencies[i]).second) {
        refuse(kInvalidValue, "a dependency is given twice");
      }
    }
    *place.handle = reinterpret_cast<NodeHandle>(++last);
    graph->nodes.emplace(*place.handle, std::move(node));
  });
}

void checkRow(const Call& call, ContextHandle context, size_t bytes, size_t rows) {
  if (reinterpret_cast<Gpu*>(context) != &call.gpu) {
    refuse(kInvalidContext, "wrong context: the node names another");
  }
  if (rows == 0) refuse(kInvalidValue, "zero bytes");
  if (bytes > INT32_MAX) refuse(kInvalidValue, "the row is longer than the greatest pitch");
  require(rows == 1, kNotSupported);
}

void checkSide(const Copy3D::Side& side, size_t rowBytes) {
  if (side.type != MemoryType::Device) refuse(kInvalidValue, "host memory in a graph");
  if (side.level != 0 || side.reserved != nullptr) refuse(kInvalidValue, "a reserved field is set");
  if (side.pitch != 0 && (side.pitch < rowBytes || side.pitch > INT32_MAX)) {
    refuse(kInvalidValue, "the pitch is out of range");
  }
  require(side.x == 0 && side.y == 0 && side.z == 0, kNotSupported);
}

// Of the nodes that are ready, the latest goes first. So a missing dependency changes the result.
std::vector<Stream::Work> inHarshestOrder(const Graph& graph) {
  std::map<NodeHandle, size_t> awaited;
  std::map<NodeHandle, std::vector<NodeHandle>> dependents;
  std::set<NodeHandle> ready;
  for (const auto& [handle, node] : graph.nodes) {
    awaited[handle] = node.dependencies.size();
    if (node.dependencies.empty()) ready.insert(handle);
    for (const NodeHandle each : node.dependencies) dependents[each].push_back(handle);
  }
  std::vector<Stream::Work> steps;
  while (!ready.empty()) {
    const NodeHandle next = ready.extract(std::prev(ready.end())).value();
    steps.push_back(graph.nodes.at(next).work);
    for (const NodeHandle each : dependents[next]) {
      if (--awaited[each] == 0) ready.insert(each);
    }
  }
  return steps;
}

void requireAlive(const std::vector<Stream::Work>& steps) {
  for (const Stream::Work& step : steps) {
    for (const auto& object : step.uses) {
      if (object && !object->alive)
        refuse(kInvalidValue, "use after free: a node's memory or module");
    }
  }
}

// A user may free a managed or pinned array under an open graph, which must then never be launched.
bool mustOutliveExecutables(const Object& object) {
  const auto* block = dynamic_cast<const Block*>(&object);
  return block == nullptr || block->isOnDevice();
}

Result olderAbi(const char* name) {
  return inContext(name, [](const Call&) { refuse(kInvalidValue, "this name has an older ABI"); });
}

}  // namespace

STAND_IN_EXPORT Result cuGraphAddKernelNode() { return olderAbi(__func__); }
STAND_IN_EXPORT Result cuGraphInstantiate() { return olderAbi(__func__); }

STAND_IN_EXPORT Result cuGraphCreate(GraphHandle* graph, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    if (flags != 0) refuse(kInvalidValue, "the flags must be zero");
    call.add(graph, std::make_shared<Graph>(call.gpu));
  });
}

STAND_IN_EXPORT Result cuGraphDestroy(GraphHandle graph) {
  return onOneThread(cleaningUp, __func__, graph,
                     [&](const Call& call) { call.remove<Graph>(graph); });
}

STAND_IN_EXPORT Result cuGraphAddKernelNode_v2(NodeHandle* node, GraphHandle graph,
                                               const NodeHandle* dependencies, size_t count,
                                               const KernelNode* kernel) {
  return addNode(__func__, {node, graph, dependencies, count}, [&](const Call& call) {
    if (parameterBytesOf(call, kernel->function) > kMostNodeArgumentBytes) {
      refuse(kInvalidValue, "over 4 KiB of arguments in a node");
    }
    return kernelWork(call, *kernel);
  });
}

STAND_IN_EXPORT Result cuGraphAddMemcpyNode(NodeHandle* node, GraphHandle graph,
                                            const NodeHandle* dependencies, size_t count,
                                            const Copy3D* copy, ContextHandle context) {
  return addNode(__func__, {node, graph, dependencies, count}, [&](const Call& call) {
    checkRow(call, context, copy->rowBytes, copy->rows * copy->layers);
    checkSide(copy->source, copy->rowBytes);
    checkSide(copy->target, copy->rowBytes);
    return copyWork(call, copy->target.device, copy->source.device, copy->rowBytes);
  });
}

STAND_IN_EXPORT Result cuGraphAddMemsetNode(NodeHandle* node, GraphHandle graph,
                                            const NodeHandle* dependencies, size_t count,
                                            const FillNode* fill, ContextHandle context) {
  return addNode(__func__, {node, graph, dependencies, count}, [&](const Call& call) {
    const unsigned width = fill->elementBytes;
    if (width != 1 && width != 2 && width != 4) refuse(kInvalidValue, "not 1, 2 or 4 bytes wide");
    if (uint64_t{fill->value} >> (8 * width) != 0) refuse(kInvalidValue, "the value is too wide");
    checkRow(call, context, fill->rowElements * width, fill->rows);
    return fillWork(call, fill->target, fill->value, width, fill->rowElements);
  });
}

STAND_IN_EXPORT Result cuGraphInstantiateWithFlags(ExecutableHandle* handle, GraphHandle graph,
                                                   unsigned long long flags) {
  return onOneThread(inContext, __func__, graph, [&](const Call& call) {
    require(flags == 0, kNotSupported);
    const auto executable = std::make_shared<Executable>(call.gpu);
    executable->steps = inHarshestOrder(*call.find<Graph>(graph));
    requireAlive(executable->steps);
    for (const Stream::Work& step : executable->steps) {
      for (const auto& object : step.uses) {
        if (object && mustOutliveExecutables(*object)) executable->held.insert(object);
      }
    }
    for (const auto& object : executable->held) object->executables++;
    call.add(handle, executable);
  });
}

STAND_IN_EXPORT Result cuGraphExecDestroy(ExecutableHandle handle) {
  return onOneThread(cleaningUp, __func__, handle, [&](const Call& call) {
    const auto executable = call.remove<Executable>(handle);
    if (executable->lastStream && !executable->lastStream->reached(executable->lastEnd)) {
      violation("the executable went before its launch was done");
    }
    for (const auto& object : executable->held) object->executables--;
  });
}

STAND_IN_EXPORT Result cuGraphLaunch(ExecutableHandle handle, StreamHandle streamHandle) {
  return onOneThread(inContext, __func__, handle, [&](const Call& call) {
    const auto executable = call.find<Executable>(handle);
    const auto stream = call.find<Stream>(streamHandle);
    requireAlive(executable->steps);
    const auto last = std::exchange(executable->lastStream, stream);
    if (last && last != stream && !last->reached(executable->lastEnd)) {
      violation("the launch waits for another stream's launch of the same executable");
    }
    stream->add({"run:graph", {}, [] { return kSuccess; }, last, executable->lastEnd});
    for (const auto& step : executable->steps) stream->add(step);
    executable->lastEnd = stream->end();
  });
}

}  // namespace stand_in
