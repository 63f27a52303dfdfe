// The driver's functions that allocate, register and free.
#include "cuda/memory.h"

#include <algorithm>

#include "cuda/arena.h"
#include "cuda/stream.h"
#include "kernel-runner.h"

namespace stand_in {
namespace {

constexpr const char* kKindNames[] = {"device", "managed", "pinned", "registered", "variable"};

bool overlapsBlock(uintptr_t start, uint64_t bytes) {
  const auto next = lasting<Objects>().lower_bound(start);
  return blockAt(start) || (next != lasting<Objects>().end() && next->first < start + bytes);
}

Arena& arenaFor(BlockKind type) {
  return type == BlockKind::Device ? Arena::device() : Arena::host();
}

uintptr_t allocate(const Call& call, BlockKind type, uint64_t bytes) {
  if (bytes == 0) refuse(kInvalidValue, "zero bytes");
  const bool onDevice = type == BlockKind::Device;
  require(bytes <= totalMemory(), kOutOfMemory);
  require(!onDevice || call.gpu.usedMemory + bytes <= call.gpu.memoryLimit, kOutOfMemory);
  catchFaults(Arena::explainTouch);
  const uintptr_t start = arenaFor(type).allocate(bytes);
  require(start != 0, kOutOfMemory);
  if (onDevice) call.gpu.usedMemory += bytes;
  addBlock(type, call.gpu, start, bytes);
  return start;
}

void release(const Call& call, uintptr_t address, std::initializer_list<BlockKind> types) {
  const std::shared_ptr<Block> block = blockAt(address);
  const Result result = *types.begin() == BlockKind::Registered ? kNotRegistered : kInvalidValue;
  if (!block) refuse(result, "double free, or memory that the driver does not know");
  if (block->start != address) refuse(result, "not the start of a block");
  if (std::find(types.begin(), types.end(), block->type) == types.end()) {
    refuse(result, std::string("wrong kind of free for ") + block->kind + " memory");
  }
  if (&block->gpu != &call.gpu) refuse(result, "wrong context: the memory is the other GPU's");
  block->destroy();
  lasting<Objects>().erase(address);
  if (block->type == BlockKind::Device) call.gpu.usedMemory -= block->bytes;
  if (block->type != BlockKind::Registered) arenaFor(block->type).free(address, block->bytes);
  // A free may wait for the device, but does not promise to. So it has the cost without the order.
  Stream::waitForAll(call);
}

}  // namespace

Block::Block(BlockKind type, Gpu& gpu, uintptr_t start, uint64_t bytes)
    : Object(kKindNames[static_cast<int>(type)], gpu), type(type), start(start), bytes(bytes) {}

void addBlock(BlockKind type, Gpu& gpu, uintptr_t start, uint64_t bytes) {
  lasting<Objects>()[start] = std::make_shared<Block>(type, gpu, start, bytes);
}

std::shared_ptr<Block> blockAt(uintptr_t address) {
  const auto next = lasting<Objects>().upper_bound(address);
  if (next == lasting<Objects>().begin()) return nullptr;
  auto block = std::dynamic_pointer_cast<Block>(std::prev(next)->second);
  return block && address - block->start < block->bytes ? block : nullptr;
}

std::shared_ptr<Block> deviceRange(const Call& call, uintptr_t address, uint64_t bytes) {
  if (bytes == 0) refuse(kInvalidValue, "zero bytes");
  auto block = blockAt(address);
  if (!block) refuse(kInvalidValue, "use after free, or an address that is not the device's");
  if (!block->isOnDevice() && block->type != BlockKind::Managed) {
    refuse(kInvalidValue, "host memory given as device memory");
  }
  if (block->isOnDevice() && &block->gpu != &call.gpu) {
    refuse(kInvalidValue, "wrong context: the memory is the other GPU's");
  }
  if (address + bytes > block->start + block->bytes) refuse(kInvalidValue, "overruns its block");
  return block;
}

std::shared_ptr<Block> hostRange(const void* host, uint64_t bytes) {
  const auto address = reinterpret_cast<uintptr_t>(host);
  auto block = blockAt(address);
  if (Arena::device().contains(address)) refuse(kInvalidValue, "device memory given as the host's");
  if (!block && Arena::host().contains(address)) refuse(kInvalidValue, "use after free");
  if (block ? address + bytes > block->start + block->bytes : overlapsBlock(address, bytes)) {
    refuse(kInvalidValue, "the host range is only partly pinned");
  }
  return block;
}

STAND_IN_EXPORT Result cuMemGetInfo_v2(size_t* available, size_t* total) {
  return inContext(__func__, [&](const Call& call) {
    *available = call.gpu.memoryLimit - std::min(call.gpu.usedMemory, call.gpu.memoryLimit);
    *total = totalMemory();
  });
}

STAND_IN_EXPORT Result cuMemAlloc_v2(Pointer* address, size_t bytes) {
  return inContext(__func__,
                   [&](const Call& call) { *address = allocate(call, BlockKind::Device, bytes); });
}

STAND_IN_EXPORT Result cuMemAllocManaged(Pointer* address, size_t bytes, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    require(flags == kAttachGlobal);
    *address = allocate(call, BlockKind::Managed, bytes);
  });
}

STAND_IN_EXPORT Result cuMemHostAlloc(void** host, size_t bytes, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    if ((flags & kHostAllocPortable) == 0) refuse(kInvalidValue, "not pinned for every GPU");
    *host = reinterpret_cast<void*>(allocate(call, BlockKind::Pinned, bytes));
  });
}

STAND_IN_EXPORT Result cuMemHostRegister_v2(void* host, size_t bytes, unsigned flags) {
  return inContext(__func__, [&](const Call& call) {
    const auto start = reinterpret_cast<uintptr_t>(host);
    if (bytes == 0) refuse(kInvalidValue, "zero bytes");
    if ((flags & kHostRegisterPortable) == 0) refuse(kInvalidValue, "not pinned for every GPU");
    if (overlapsBlock(start, bytes)) refuse(kAlreadyRegistered, "overlaps a pinned range");
    addBlock(BlockKind::Registered, call.gpu, start, bytes);
  });
}

STAND_IN_EXPORT Result cuMemFree_v2(Pointer address) {
  return cleaningUp(__func__, [&](const Call& call) {
    release(call, address, {BlockKind::Device, BlockKind::Managed});
  });
}

STAND_IN_EXPORT Result cuMemFreeHost(void* host) {
  return cleaningUp(__func__, [&](const Call& call) {
    release(call, reinterpret_cast<uintptr_t>(host), {BlockKind::Pinned});
  });
}

STAND_IN_EXPORT Result cuMemHostUnregister(void* host) {
  return cleaningUp(__func__, [&](const Call& call) {
    release(call, reinterpret_cast<uintptr_t>(host), {BlockKind::Registered});
  });
}

}  // namespace stand_in
