#include "driver/memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <bitset>
#include <map>
#include <mutex>
#include <optional>

#include "driver/events.h"
#include "driver/machine.h"

namespace stand_in::kfd::memory {
namespace {

constexpr uint64_t kDoorbellsStart = 1 << 20;
constexpr uint64_t kDoorbellBytes = 8192;  // for each GPU
constexpr uint64_t kBuffersStart = 2 << 20;

struct Buffer {
  uint64_t address, bytes;
  uint64_t source;  // a host address for user memory, otherwise an offset in the backing file
  uint32_t flags, owner;
  std::bitset<kGpus> mappedOn{};

  bool isUserMemory() const { return (flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) != 0; }
  bool isOnDevice() const { return (flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0; }
};

struct State {
  std::mutex mutex;
  std::map<uint64_t, Buffer> byAddress;  // which is also the handle
  uint64_t nextOffset = kBuffersStart;
  uint64_t used[kGpus] = {};
};
State& state = *new State();

std::optional<Buffer> bufferAt(uint64_t address) {
  const std::lock_guard lock(state.mutex);
  auto after = state.byAddress.upper_bound(address);
  if (after == state.byAddress.begin()) return std::nullopt;
  const Buffer& buffer = (--after)->second;
  return address < buffer.address + buffer.bytes ? std::optional(buffer) : std::nullopt;
}

void* mapBacking(void* at, uint64_t bytes, uint64_t offset) {
  return mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (at == nullptr ? 0 : MAP_FIXED),
              backingFile(), static_cast<off_t>(offset));
}

}  // namespace

int backingFile() {
  static const int file = [] {
    const int created = memfd_create("kfd-stand-in", MFD_CLOEXEC);
    if (ftruncate(created, 1LL << 46) != 0) violation("there is no memory file");
    return created;
  }();
  return file;
}

uint64_t doorbellOffset(uint32_t gpu, uint32_t slot) {
  return kDoorbellsStart + gpu * kDoorbellBytes + slot * sizeof(uint64_t);
}

uint64_t* doorbell(uint32_t gpu, uint32_t slot) {
  static auto* all =
      static_cast<uint64_t*>(mapBacking(nullptr, kGpus * kDoorbellBytes, kDoorbellsStart));
  return all + (doorbellOffset(gpu, slot) - kDoorbellsStart) / sizeof(uint64_t);
}

bool allocate(kfd_ioctl_alloc_memory_of_gpu_args& request) {
  const std::lock_guard lock(state.mutex);
  Buffer buffer{request.va_addr, request.size, request.mmap_offset, request.flags,
                request.gpu_id - kFirstGpuId};
  if (buffer.isOnDevice()) {
    if (buffer.bytes > kMemoryBytes - state.used[buffer.owner]) return false;
    state.used[buffer.owner] += buffer.bytes;
  }
  if (!buffer.isUserMemory()) {
    request.mmap_offset = buffer.source = state.nextOffset;
    state.nextOffset += (buffer.bytes + 4095) / 4096 * 4096;
  }
  request.handle = buffer.address;
  state.byAddress.insert_or_assign(buffer.address, buffer);
  return true;
}

void free(uint64_t handle) {
  const std::lock_guard lock(state.mutex);
  const auto entry = state.byAddress.extract(handle);
  if (!entry) violation("a buffer was freed twice");
  const Buffer& buffer = entry.mapped();
  if (buffer.isOnDevice()) state.used[buffer.owner] -= buffer.bytes;
  if (buffer.isUserMemory()) return;
  fallocate(backingFile(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(buffer.source), static_cast<off_t>(buffer.bytes));
}

void setMapped(uint64_t handle, const uint32_t* gpuIds, uint32_t count, bool isMapped) {
  const std::lock_guard lock(state.mutex);
  Buffer& buffer = state.byAddress.at(handle);
  // Kernels run on the host, so device memory has to be there too.
  if (isMapped && buffer.mappedOn.none() && buffer.isOnDevice()) {
    mapBacking(reinterpret_cast<void*>(buffer.address), buffer.bytes, buffer.source);
  }
  for (uint32_t at = 0; at < count; at++) buffer.mappedOn[gpuIds[at] - kFirstGpuId] = isMapped;
}

uint64_t available(uint32_t gpu) {
  const std::lock_guard lock(state.mutex);
  return kMemoryBytes - state.used[gpu];
}

void checkAccess(uint32_t gpu, uint64_t address) {
  const auto buffer = bufferAt(address);
  if (buffer && !buffer->mappedOn[gpu]) violation("the GPU has no access grant for a buffer");
}

char* reach(uint32_t gpu, uint64_t address, uint64_t bytes) {
  checkAccess(gpu, address);
  const auto buffer = bufferAt(address);
  if (!buffer || address + bytes > buffer->address + buffer->bytes) {
    events::raiseMemoryFault(gpu, address);
    throw Halt();
  }
  const uint64_t start = buffer->isUserMemory() ? buffer->source : buffer->address;
  return reinterpret_cast<char*>(start + (address - buffer->address));
}

bool isOnDevice(uint64_t address) {
  const auto buffer = bufferAt(address);
  return buffer && buffer->isOnDevice();
}

}  // namespace stand_in::kfd::memory
