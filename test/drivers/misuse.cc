// Makes one mistake with a driver, so that tests can see the stand-in catch it:
// misuse LIBRARY MISTAKE
#include <dlfcn.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include "cuda/api.h"

using namespace offload::cuda;  // NOLINT(google-build-using-namespace)

int main(int count, char** words) {
  void* library = count == 3 ? dlopen(words[1], RTLD_LAZY) : nullptr;
  if (library == nullptr) return 2;
  Api cu;
#define FIND(name, ...) cu.name = reinterpret_cast<decltype(Api::name)>(dlsym(library, #name));
  OFFLOAD_CUDA_FUNCTIONS(FIND)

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
  cu.cuMemAlloc_v2(&device, sizeof pageable);
  cu.cuMemHostAlloc(&pinned, sizeof pageable, kHostAllocPortable);
  const auto download = [&] { cu.cuMemcpyDtoHAsync_v2(pageable, device, sizeof pageable, stream); };

  // clang-format off
  const std::map<std::string, std::function<void()>> mistakes = {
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
  const auto mistake = mistakes.find(words[2]);
  if (mistake == mistakes.end()) return 2;
  mistake->second();
}
