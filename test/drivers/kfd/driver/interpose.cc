// The calls by which ROCr reaches the kernel's driver, taken over through LD_PRELOAD.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <sys/ioctl.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "driver/machine.h"
#include "driver/memory.h"
#include "driver/requests.h"

#define NEXT(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

namespace {

using namespace stand_in::kfd;

std::atomic<int> driverFile{-1};

int openDevice() { return fcntl(memory::backingFile(), F_DUPFD_CLOEXEC, 0); }

bool startsWith(const char* text, const char* start) {
  return std::strncmp(text, start, std::strlen(start)) == 0;
}

std::string redirect(const char* path) {
  constexpr char kTopology[] = "/sys/devices/virtual/kfd/kfd/topology";
  const char* folder = std::getenv("STAND_IN_TOPOLOGY");
  if (folder == nullptr || !startsWith(path, kTopology)) return path;
  return folder + std::string(path + std::strlen(kTopology));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, ...) {
  if (std::strcmp(path, "/dev/kfd") == 0) return driverFile = openDevice();
  if (startsWith(path, "/dev/dri/renderD")) return openDevice();
  va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  return NEXT(open)(path, flags, mode);
}

FILE* fopen(const char* path, const char* mode) {
  return NEXT(fopen)(redirect(path).c_str(), mode);
}

DIR* opendir(const char* path) { return NEXT(opendir)(redirect(path).c_str()); }

int ioctl(int file, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* data = va_arg(rest, void*);
  va_end(rest);
  if (file != driverFile || _IOC_TYPE(request) != 'K') return NEXT(ioctl)(file, request, data);
  const int error = answer(request, data);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int drmOpenRender(int /*minor*/) { return openDevice(); }
int drmClose(int file) { return close(file); }

int amdgpu_device_initialize(int, uint32_t*, uint32_t*, amdgpu_device_handle* handle) {
  *handle = reinterpret_cast<amdgpu_device_handle>(&driverFile);
  return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle) { return 0; }
int amdgpu_device_get_fd(amdgpu_device_handle) { return openDevice(); }
const char* amdgpu_get_marketing_name(amdgpu_device_handle) { return "KFD stand-in"; }

int amdgpu_query_gpu_info(amdgpu_device_handle, amdgpu_gpu_info* info) {
  *info = {};
  info->gpu_counter_freq = kTicksPerSecond / 1000;
  return 0;
}
}
#pragma GCC visibility pop
