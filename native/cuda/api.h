// The part of the CUDA driver's interface that we use, so that building needs no toolkit.
// test/cuda/vendor/declarations.cc compares it with cuda.h.
#pragma once

#include <array>
#include <cstddef>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmod_st;
struct CUstream_st;

namespace offload::cuda {

using Result = int;
using DeviceHandle = int;
using Pointer = unsigned long long;
using ContextHandle = CUctx_st*;
using EventHandle = CUevent_st*;
using ExecutableHandle = CUgraphExec_st*;
using FunctionHandle = CUfunc_st*;
using GraphHandle = CUgraph_st*;
using ModuleHandle = CUmod_st*;
using NodeHandle = CUgraphNode_st*;
using StreamHandle = CUstream_st*;

constexpr Result kSuccess = 0;
constexpr Result kInvalidValue = 1;
constexpr Result kOutOfMemory = 2;
constexpr Result kDeinitialized = 4;
constexpr Result kInvalidImage = 200;
constexpr Result kNoBinaryForGpu = 209;
constexpr Result kPeerAccessUnsupported = 217;
constexpr Result kInvalidPtx = 218;
constexpr Result kUnsupportedPtxVersion = 222;
constexpr Result kInvalidSource = 300;
constexpr Result kNotFound = 500;
constexpr Result kNotReady = 600;
constexpr Result kLaunchOutOfResources = 701;
constexpr Result kPeerAccessAlreadyEnabled = 704;
constexpr Result kTooManyPeers = 711;
constexpr Result kAlreadyRegistered = 712;
constexpr Result kNotSupported = 801;

enum class DeviceAttribute : int {
  MaxThreadsPerBlock = 1,
  MaxBlockX = 2,
  MaxBlockY = 3,
  MaxBlockZ = 4,
  MaxGridX = 5,
  MaxGridY = 6,
  MaxGridZ = 7,
  WarpSize = 10,
  MaxPitch = 11,
  Multiprocessors = 16,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  ConcurrentManagedAccess = 89,
  MaxSharedBytesOptIn = 97,
};

enum class FunctionAttribute : int {
  MaxThreadsPerBlock = 0,
  StaticSharedBytes = 1,
  MaxDynamicSharedBytes = 8,
};

enum class JitOption : int { ErrorLog = 5, ErrorLogBytes = 6 };
enum class MemoryType : int { Host = 1, Device = 2 };

constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventBlockingSync = 1;
constexpr unsigned kEventDisableTiming = 2;
constexpr unsigned kHostAllocPortable = 1;
constexpr unsigned kHostRegisterPortable = 1;
constexpr unsigned kAttachGlobal = 1;

// Keys in cuLaunchKernel's `extra` list, which ends with a null.
constexpr size_t kLaunchBuffer = 1;
constexpr size_t kLaunchBufferSize = 2;

struct Copy2D {
  struct Side {
    size_t x = 0;
    size_t y = 0;
    MemoryType type{};
    void* host = nullptr;
    Pointer device = 0;
    void* array = nullptr;
    size_t pitch = 0;
  };
  Side source;
  Side target;
  size_t rowBytes = 0;
  size_t rows = 0;
};

// A side's pitch and height may be zero for a single row.
struct Copy3D {
  struct Side {
    size_t x = 0;
    size_t y = 0;
    size_t z = 0;
    size_t level = 0;
    MemoryType type{};
    void* host = nullptr;
    Pointer device = 0;
    void* array = nullptr;
    void* reserved = nullptr;
    size_t pitch = 0;
    size_t height = 0;
  };
  Side source;
  Side target;
  size_t rowBytes = 0;
  size_t rows = 1;
  size_t layers = 1;
};

struct FillNode {
  Pointer target = 0;
  size_t pitch = 0;  // unused for a single row
  unsigned value = 0;
  unsigned elementBytes = 0;
  size_t rowElements = 0;
  size_t rows = 1;
};

struct KernelNode {
  FunctionHandle function = nullptr;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned sharedBytes = 0;
  void** list = nullptr;
  void** extra = nullptr;
  // The driver reads these two only if there is no function.
  void* kernel = nullptr;
  ContextHandle context = nullptr;
};

// Every name is spelt with its version: the plain names of the _v2 functions have an older ABI, and
// newer versions of the others take different arguments. All return a Result.
#define OFFLOAD_CUDA_FUNCTIONS(X)                                                               \
  X(cuInit, unsigned)                                                                           \
  X(cuDriverGetVersion, int*)                                                                   \
  X(cuGetErrorName, Result, const char**)                                                       \
  X(cuGetErrorString, Result, const char**)                                                     \
  X(cuDeviceGetCount, int*)                                                                     \
  X(cuDeviceGet, DeviceHandle*, int)                                                            \
  X(cuDeviceGetName, char*, int, DeviceHandle)                                                  \
  X(cuDeviceGetAttribute, int*, DeviceAttribute, DeviceHandle)                                  \
  X(cuDeviceTotalMem_v2, size_t*, DeviceHandle)                                                 \
  X(cuDeviceCanAccessPeer, int*, DeviceHandle, DeviceHandle)                                    \
  X(cuDevicePrimaryCtxRetain, ContextHandle*, DeviceHandle)                                     \
  X(cuDevicePrimaryCtxRelease_v2, DeviceHandle)                                                 \
  X(cuCtxSetCurrent, ContextHandle)                                                             \
  X(cuCtxPushCurrent_v2, ContextHandle)                                                         \
  X(cuCtxPopCurrent_v2, ContextHandle*)                                                         \
  X(cuCtxEnablePeerAccess, ContextHandle, unsigned)                                             \
  X(cuMemGetInfo_v2, size_t*, size_t*)                                                          \
  X(cuMemAlloc_v2, Pointer*, size_t)                                                            \
  X(cuMemAllocManaged, Pointer*, size_t, unsigned)                                              \
  X(cuMemFree_v2, Pointer)                                                                      \
  X(cuMemHostAlloc, void**, size_t, unsigned)                                                   \
  X(cuMemFreeHost, void*)                                                                       \
  X(cuMemHostRegister_v2, void*, size_t, unsigned)                                              \
  X(cuMemHostUnregister, void*)                                                                 \
  X(cuMemcpyHtoDAsync_v2, Pointer, const void*, size_t, StreamHandle)                           \
  X(cuMemcpyDtoHAsync_v2, void*, Pointer, size_t, StreamHandle)                                 \
  X(cuMemcpyDtoDAsync_v2, Pointer, Pointer, size_t, StreamHandle)                               \
  X(cuMemcpyPeerAsync, Pointer, ContextHandle, Pointer, ContextHandle, size_t, StreamHandle)    \
  X(cuMemcpy2DAsync_v2, const Copy2D*, StreamHandle)                                            \
  X(cuMemsetD8Async, Pointer, unsigned char, size_t, StreamHandle)                              \
  X(cuMemsetD16Async, Pointer, unsigned short, size_t, StreamHandle)                            \
  X(cuMemsetD32Async, Pointer, unsigned, size_t, StreamHandle)                                  \
  X(cuStreamCreate, StreamHandle*, unsigned)                                                    \
  X(cuStreamDestroy_v2, StreamHandle)                                                           \
  X(cuStreamQuery, StreamHandle)                                                                \
  X(cuStreamSynchronize, StreamHandle)                                                          \
  X(cuStreamWaitEvent, StreamHandle, EventHandle, unsigned)                                     \
  X(cuEventCreate, EventHandle*, unsigned)                                                      \
  X(cuEventDestroy_v2, EventHandle)                                                             \
  X(cuEventRecord, EventHandle, StreamHandle)                                                   \
  X(cuEventQuery, EventHandle)                                                                  \
  X(cuEventSynchronize, EventHandle)                                                            \
  X(cuEventElapsedTime, float*, EventHandle, EventHandle)                                       \
  X(cuModuleLoadDataEx, ModuleHandle*, const void*, unsigned, JitOption*, void**)               \
  X(cuModuleUnload, ModuleHandle)                                                               \
  X(cuModuleGetFunction, FunctionHandle*, ModuleHandle, const char*)                            \
  X(cuModuleGetGlobal_v2, Pointer*, size_t*, ModuleHandle, const char*)                         \
  X(cuFuncGetAttribute, int*, FunctionAttribute, FunctionHandle)                                \
  X(cuFuncSetAttribute, FunctionHandle, FunctionAttribute, int)                                 \
  X(cuLaunchKernel, FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, StreamHandle, void**, void**)

// We use these only if the driver has them all.
#define OFFLOAD_CUDA_GRAPH_FUNCTIONS(X)                                                         \
  X(cuGraphCreate, GraphHandle*, unsigned)                                                      \
  X(cuGraphDestroy, GraphHandle)                                                                \
  X(cuGraphAddKernelNode_v2, NodeHandle*, GraphHandle, const NodeHandle*, size_t,               \
    const KernelNode*)                                                                          \
  X(cuGraphAddMemcpyNode, NodeHandle*, GraphHandle, const NodeHandle*, size_t, const Copy3D*,   \
    ContextHandle)                                                                              \
  X(cuGraphAddMemsetNode, NodeHandle*, GraphHandle, const NodeHandle*, size_t, const FillNode*, \
    ContextHandle)                                                                              \
  X(cuGraphInstantiateWithFlags, ExecutableHandle*, GraphHandle, unsigned long long)            \
  X(cuGraphExecDestroy, ExecutableHandle)                                                       \
  X(cuGraphLaunch, ExecutableHandle, StreamHandle)

// These may be null. The first is new in CUDA 12.4.
#define OFFLOAD_CUDA_OPTIONAL_FUNCTIONS(X)                        \
  X(cuFuncGetParamInfo, FunctionHandle, size_t, size_t*, size_t*) \
  OFFLOAD_CUDA_GRAPH_FUNCTIONS(X)

struct Api {
#define OFFLOAD_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  OFFLOAD_CUDA_FUNCTIONS(OFFLOAD_DECLARE)
  OFFLOAD_CUDA_OPTIONAL_FUNCTIONS(OFFLOAD_DECLARE)
#undef OFFLOAD_DECLARE
};

}  // namespace offload::cuda
