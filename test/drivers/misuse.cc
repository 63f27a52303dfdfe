// Makes one mistake with a driver, so that tests can see the stand-in catch it:
// misuse LIBRARY MISTAKE [IMAGE]
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <fstream>
#include <functional>
#include <iterator>
#include <map>
#include <string>
#include <thread>

#include "cuda/api.h"

using namespace offload::cuda;  // NOLINT(google-build-using-namespace)

namespace {

using Mistakes = std::map<std::string, std::function<void()>>;

// Makes a graph on the first GPU. Its image has the kernels `put`, `hold` and `large`.
struct GraphUser {
  GraphUser(const Api& cu, ContextHandle context, StreamHandle stream, const char* imageFile)
      : cu(cu), context(context), stream(stream) {
    std::ifstream file(imageFile, std::ios::binary);
    const std::string image{std::istreambuf_iterator<char>(file), {}};
    cu.cuModuleLoadDataEx(&module, image.c_str(), 0, nullptr, nullptr);
    cu.cuModuleGetFunction(&put.function, module, "put");
    cu.cuModuleGetFunction(&hold, module, "hold");
    cu.cuModuleGetFunction(&large, module, "large");
    cu.cuStreamCreate(&otherStream, kStreamNonBlocking);
    cu.cuMemAlloc_v2(&device, 8);
    cu.cuMemHostAlloc(&pinned, 4, kHostAllocPortable);
    cu.cuGraphCreate(&graph, 0);
    fill.target = copy.source.device = device;
    copy.target.device = device + 4;
    copy.source.type = copy.target.type = MemoryType::Device;
    copy.rowBytes = 4;
  }

  Result addFill(size_t count = 0) {
    const NodeHandle before[] = {last, last};
    return cu.cuGraphAddMemsetNode(&last, graph, before, count, &fill, context);
  }
  void addCopy() { cu.cuGraphAddMemcpyNode(&last, graph, nullptr, 0, &copy, context); }
  void addPut() { cu.cuGraphAddKernelNode_v2(&last, graph, nullptr, 0, &put); }
  void instantiate() { cu.cuGraphInstantiateWithFlags(&executable, graph, 0); }
  void launch(StreamHandle on) const { cu.cuGraphLaunch(executable, on); }

  // Holds up `stream` until release().
  void holdUp() {
    void* flag[] = {&pinned};
    *static_cast<volatile int*>(pinned) = 0;
    cu.cuLaunchKernel(hold, 1, 1, 1, 1, 1, 1, 0, stream, flag, nullptr);
  }
  void release() const { *static_cast<volatile int*>(pinned) = 1; }

  void print(StreamHandle on, Pointer address) const {
    int result = 0;
    cu.cuMemcpyDtoHAsync_v2(&result, address, sizeof result, on);
    std::printf("%d", result);
  }
  void runAndPrint() {
    instantiate();
    launch(stream);
    print(stream, device);
  }

  // The second launch copies the 7 only if it waits for the first, and so for the fill before that.
  void launchOnTwoStreams() {
    addCopy();
    instantiate();
    holdUp();
    cu.cuMemsetD32Async(device, 7, 1, stream);
    launch(stream);
    launch(otherStream);
    if (cu.cuStreamQuery(otherStream) == kNotReady) std::printf("waits for ");
    release();
    print(otherStream, device + 4);
  }

  void addFromTwoThreads() const {
    std::atomic<bool> isCaught{false};
    const auto add = [&] {
      cu.cuCtxSetCurrent(context);
      NodeHandle node = nullptr;
      for (int i = 0; i < 1'000'000 && !isCaught; i++) {
        if (cu.cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, context) != 0) isCaught = true;
      }
    };
    std::thread other(add);
    add();
    other.join();
  }

  const Api& cu;
  ContextHandle context;
  StreamHandle stream;
  StreamHandle otherStream = nullptr;
  ModuleHandle module = nullptr;
  FunctionHandle hold = nullptr;
  FunctionHandle large = nullptr;
  Pointer device = 0;
  void* pinned = nullptr;
  GraphHandle graph = nullptr;
  NodeHandle last = nullptr;
  ExecutableHandle executable = nullptr;
  int value = 1;
  void* arguments[2] = {&device, &value};
  KernelNode put{nullptr, {1, 1, 1}, {1, 1, 1}, 0, arguments};
  FillNode fill{0, 0, 1, 4, 1};
  Copy3D copy;
};

Mistakes graphMistakes(GraphUser& g, void* library, ContextHandle otherContext) {
  const Api& cu = g.cu;
  const auto callByName = [library](const char* name) {
    reinterpret_cast<Result (*)()>(dlsym(library, name))();
  };
  // clang-format off
  return {
      {"chained", [&] { g.addFill(); g.fill.value = 2; g.addFill(1); g.runAndPrint(); }},
      {"unchained", [&] { g.addFill(); g.fill.value = 2; g.addFill(); g.runAndPrint(); }},
      {"late-argument", [&] { g.addPut(); g.value = 2; g.runAndPrint(); }},
      {"late-fill", [&] { g.addFill(); g.fill.value = 2; g.runAndPrint(); }},
      {"late-node", [&] { g.addFill(); g.instantiate(); g.fill.value = 2; g.addFill(1);
                          g.launch(g.stream); g.print(g.stream, g.device); }},
      {"two-streams", [&] { g.launchOnTwoStreams(); }},
      {"two-threads", [&] { g.addFromTwoThreads(); }},
      {"old-add", [=] { callByName("cuGraphAddKernelNode"); }},
      {"old-instantiate", [=] { callByName("cuGraphInstantiate"); }},
      {"graph-flags", [&] { cu.cuGraphCreate(&g.graph, 1); }},
      {"node-context", [&g, otherContext] { g.context = otherContext; g.addFill(); }},
      {"foreign-node", [&] { g.addFill(); cu.cuGraphCreate(&g.graph, 0); g.addFill(1); }},
      {"repeated-node", [&] { g.addFill(); g.addFill(2); }},
      {"host-side", [&] { g.copy.source.type = MemoryType::Host; g.addCopy(); }},
      {"host-address", [&] { g.copy.source.device = reinterpret_cast<Pointer>(g.pinned);
                             g.addCopy(); }},
      {"reserved", [&] { g.copy.target.level = 1; g.addCopy(); }},
      {"short-pitch", [&] { g.copy.target.pitch = 2; g.addCopy(); }},
      {"no-layers", [&] { g.copy.layers = 0; g.addCopy(); }},
      {"overlap", [&] { g.copy.target.device--; g.addCopy(); }},
      {"long-row", [&] { g.fill.rowElements = size_t{1} << 29; g.addFill(); }},
      {"wide-element", [&] { g.fill.elementBytes = 8; g.addFill(); }},
      {"wide-value", [&] { g.fill.elementBytes = 1; g.fill.value = 256; g.addFill(); }},
      {"misaligned", [&] { g.fill.target++; g.addFill(); }},
      {"both-forms", [&] { g.put.extra = g.arguments; g.addPut(); }},
      {"no-opt-in", [&] { g.put.sharedBytes = 49 << 10; g.addPut(); }},
      {"large-arguments", [&] { g.put.function = g.large; g.addPut(); }},
      {"freed-node", [&] { g.addFill(); cu.cuMemFree_v2(g.device); g.instantiate(); }},
      {"early-free", [&] { g.addPut(); g.instantiate(); cu.cuMemFree_v2(g.device); }},
      {"freed-argument", [&] { g.arguments[0] = &g.pinned; g.addPut(); g.instantiate();
                               cu.cuMemFreeHost(g.pinned); g.launch(g.stream); }},
      {"early-unload", [&] { g.addPut(); g.instantiate(); cu.cuModuleUnload(g.module); }},
      {"early-destroy", [&] { g.instantiate(); g.holdUp(); g.launch(g.stream);
                              cu.cuGraphExecDestroy(g.executable); }},
      {"dead-graph", [&] { cu.cuGraphDestroy(g.graph); g.addFill(); }},
      {"dead-executable", [&] { g.instantiate(); cu.cuGraphExecDestroy(g.executable);
                                g.launch(g.stream); }},
      {"graph-leak", [&] { g.instantiate(); cu.cuDevicePrimaryCtxRelease_v2(0); }},
  };
  // clang-format on
}

int make(const Mistakes& mistakes, const char* name) {
  const auto mistake = mistakes.find(name);
  if (mistake == mistakes.end()) return 2;
  mistake->second();
  return 0;
}

}  // namespace

int main(int count, char** words) {
  void* library = count >= 3 ? dlopen(words[1], RTLD_LAZY) : nullptr;
  if (library == nullptr) return 2;
  Api cu;
#define FIND(name, ...) cu.name = reinterpret_cast<decltype(Api::name)>(dlsym(library, #name));
  OFFLOAD_CUDA_FUNCTIONS(FIND)
  OFFLOAD_CUDA_GRAPH_FUNCTIONS(FIND)

  ContextHandle first = nullptr;
  ContextHandle second = nullptr;
  StreamHandle stream = nullptr;
  Pointer device = 0;
  void* pinned = nullptr;
  unsigned char pageable[64] = {};
  cu.cuInit(0);
  cu.cuDevicePrimaryCtxRetain(&first, 0);
  cu.cuDevicePrimaryCtxRetain(&second, 1);
  cu.cuCtxSetCurrent(first);
  cu.cuStreamCreate(&stream, kStreamNonBlocking);
  if (count == 4) {
    GraphUser user(cu, first, stream, words[3]);
    return make(graphMistakes(user, library, second), words[2]);
  }
  cu.cuMemAlloc_v2(&device, sizeof pageable);
  cu.cuMemHostAlloc(&pinned, sizeof pageable, kHostAllocPortable);
  const auto download = [&] { cu.cuMemcpyDtoHAsync_v2(pageable, device, sizeof pageable, stream); };

  // clang-format off
  const Mistakes mistakes = {
      {"none", [&] { download(); std::printf("%d", pageable[0]); }},
      {"no-context", [&] { cu.cuCtxSetCurrent(nullptr); download(); }},
      {"other-context", [&] { cu.cuCtxSetCurrent(second); download(); }},
      {"wrong-free", [&] { cu.cuMemFree_v2(reinterpret_cast<Pointer>(pinned)); }},
      {"double-free", [&] { cu.cuMemFree_v2(device); cu.cuMemFree_v2(device); }},
      {"use-after-free", [&] { cu.cuMemFree_v2(device); download(); }},
      {"dead-stream", [&] { cu.cuStreamDestroy_v2(stream); download(); }},
      {"null-stream", [&] { stream = nullptr; download(); }},
      {"overrun", [&] { device++; download(); }},
      {"partly-pinned", [&] { cu.cuMemHostRegister_v2(pageable + 8, 8, 1); download(); }},
      {"leak", [&] { cu.cuDevicePrimaryCtxRelease_v2(0); }},
      {"touch-device", [&] { download(); *reinterpret_cast<volatile char*>(device) = 1; }},
      {"touch-freed", [&] { cu.cuMemFreeHost(pinned); *static_cast<volatile char*>(pinned) = 1; }},
  };
  // clang-format on
  return make(mistakes, words[2]);
}
