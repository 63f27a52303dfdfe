// The part of NVRTC's interface that we use. test/cuda/vendor/declarations.cc compares it with
// nvrtc.h.
#pragma once

#include <cstddef>

struct _nvrtcProgram;  // NOLINT(bugprone-reserved-identifier): NVRTC's own name

namespace offload::nvrtc {

using Result = int;
using ProgramHandle = _nvrtcProgram*;

constexpr Result kSuccess = 0;
constexpr Result kOutOfMemory = 1;
constexpr Result kBuiltinOperationFailure = 7;

#define OFFLOAD_NVRTC_FUNCTIONS(X)                                                                 \
  X(const char*, nvrtcGetErrorString, Result)                                                      \
  X(Result, nvrtcVersion, int*, int*)                                                              \
  X(Result, nvrtcCreateProgram, ProgramHandle*, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                            \
  X(Result, nvrtcDestroyProgram, ProgramHandle*)                                                   \
  X(Result, nvrtcAddNameExpression, ProgramHandle, const char*)                                    \
  X(Result, nvrtcCompileProgram, ProgramHandle, int, const char* const*)                           \
  X(Result, nvrtcGetProgramLogSize, ProgramHandle, size_t*)                                        \
  X(Result, nvrtcGetProgramLog, ProgramHandle, char*)                                              \
  X(Result, nvrtcGetCUBINSize, ProgramHandle, size_t*)                                             \
  X(Result, nvrtcGetCUBIN, ProgramHandle, char*)                                                   \
  X(Result, nvrtcGetPTXSize, ProgramHandle, size_t*)                                               \
  X(Result, nvrtcGetPTX, ProgramHandle, char*)                                                     \
  X(Result, nvrtcGetLoweredName, ProgramHandle, const char*, const char**)

struct Api {
#define OFFLOAD_DECLARE(type, name, ...) type (*name)(__VA_ARGS__) = nullptr;
  OFFLOAD_NVRTC_FUNCTIONS(OFFLOAD_DECLARE)
#undef OFFLOAD_DECLARE
};

}  // namespace offload::nvrtc
