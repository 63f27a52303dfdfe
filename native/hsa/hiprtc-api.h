// The part of hiprtc's interface that we use.
#pragma once

#include <cstddef>

namespace offload::hiprtc {

using Result = int;
using ProgramHandle = struct OpaqueProgram*;

constexpr Result kSuccess = 0;
constexpr Result kOutOfMemory = 1;

#define OFFLOAD_HIPRTC_FUNCTIONS(X)                                                           \
  X(const char*, hiprtcGetErrorString, Result)                                                \
  X(Result, hiprtcVersion, int*, int*)                                                        \
  X(Result, hiprtcCreateProgram, ProgramHandle*, const char*, const char*, int, const char**, \
    const char**)                                                                             \
  X(Result, hiprtcDestroyProgram, ProgramHandle*)                                             \
  X(Result, hiprtcAddNameExpression, ProgramHandle, const char*)                              \
  X(Result, hiprtcCompileProgram, ProgramHandle, int, const char**)                           \
  X(Result, hiprtcGetProgramLogSize, ProgramHandle, size_t*)                                  \
  X(Result, hiprtcGetProgramLog, ProgramHandle, char*)                                        \
  X(Result, hiprtcGetCodeSize, ProgramHandle, size_t*)                                        \
  X(Result, hiprtcGetCode, ProgramHandle, char*)                                              \
  X(Result, hiprtcGetLoweredName, ProgramHandle, const char*, const char**)

struct Api {
#define OFFLOAD_DECLARE(type, name, ...) type (*name)(__VA_ARGS__) = nullptr;
  OFFLOAD_HIPRTC_FUNCTIONS(OFFLOAD_DECLARE)
#undef OFFLOAD_DECLARE
};

}  // namespace offload::hiprtc
