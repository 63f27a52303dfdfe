#include "hsa/memory.h"

#include <string>

namespace offload::hsa {

Memory::Memory(const Rocr& rocr, const Agents& agents) : rocr_(rocr) {
  for (const Gpu& gpu : agents.gpus) gpus_.push_back(gpu.agent);
}

void* Memory::allocate(Pool pool, uint64_t bytes) {
  rocr_.throwIfLost();
  void* block = nullptr;
  const Result result = rocr_.hsa_amd_memory_pool_allocate(pool, bytes, 0, &block);
  if (result == kSuccess) return block;
  throw rocr_.errorFor(result, "allocate " + std::to_string(bytes) + " bytes",
                       result == kInvalidAllocation ? Status::OutOfMemory : Status::Driver);
}

Address Memory::allocateOn(const Gpu& gpu, uint64_t bytes) {
  return reinterpret_cast<Address>(allocate(gpu.memory, bytes));
}

Address Memory::allocateOnHost(Pool pool, uint64_t bytes, bool isManaged) {
  void* block = allocate(pool, bytes);
  const auto address = reinterpret_cast<Address>(block);
  try {
    rocr_.check(rocr_.hsa_amd_agents_allow_access(gpus_.size(), gpus_.data(), nullptr, block),
                "give the GPU access to host memory");
    remember(block, {bytes, address, isManaged});
  } catch (...) {
    free(address);
    throw;
  }
  return address;
}

void Memory::free(Address address) noexcept {
  forget(address);
  rocr_.hsa_amd_memory_pool_free(reinterpret_cast<void*>(address));
}

void Memory::lock(std::byte* host, uint64_t bytes) {
  rocr_.throwIfLost();
  void* onGpu = nullptr;
  const Result result =
      rocr_.hsa_amd_memory_lock(host, bytes, gpus_.data(), static_cast<int>(gpus_.size()), &onGpu);
  if (result != kSuccess) throw rocr_.errorFor(result, "pin " + std::to_string(bytes) + " bytes");
  remember(host, {bytes, reinterpret_cast<Address>(onGpu), false});
}

void Memory::unlock(std::byte* host) noexcept {
  forget(reinterpret_cast<Address>(host));
  rocr_.hsa_amd_memory_unlock(host);
}

Address Memory::gpuAddressOf(const std::byte* host) const {
  const Range range = rangeFrom(host);
  // ROCr would accept the copy, and the GPU would fault.
  if (range.bytes == 0) throw Error(Status::StaleHandle, "The host memory is no longer pinned.");
  return range.onGpu;
}

bool Memory::isManaged(const std::byte* host) const { return rangeFrom(host).isManaged; }

void Memory::remember(const void* host, const Range& range) {
  const std::lock_guard lock(mutex_);
  ranges_.insert_or_assign(reinterpret_cast<Address>(host), range);
}

void Memory::forget(Address host) noexcept {
  const std::lock_guard lock(mutex_);
  ranges_.erase(host);
}

Memory::Range Memory::rangeFrom(const std::byte* host) const {
  const auto address = reinterpret_cast<Address>(host);
  const std::lock_guard lock(mutex_);
  auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return {};
  const auto& [start, range] = *--after;
  const uint64_t offset = address - start;
  if (offset >= range.bytes) return {};
  return {range.bytes - offset, range.onGpu + offset, range.isManaged};
}

}  // namespace offload::hsa
