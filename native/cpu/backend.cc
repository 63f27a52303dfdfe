// The CPU device. It has memory of its own and a GPU's limits, so that mistakes show on it too.
#include "backend.h"

#include <atomic>

#include "cpu/checked-heap.h"
#include "cpu/heap.h"
#include "cpu/kernel.h"
#include "cpu/module.h"
#include "cpu/stream.h"
#include "platform/system.h"
#include "thread-pool.h"

namespace offload {
namespace cpu {
namespace {

#if defined(__x86_64__)
constexpr const char* kArchitecture = "x86_64";
#elif defined(__aarch64__)
constexpr const char* kArchitecture = "aarch64";
#else
constexpr const char* kArchitecture = "unknown";
#endif

// The bytes that a device can still give out. All its contexts draw on them.
using Budget = std::atomic<uint64_t>;

class CpuContext final : public Context {
 public:
  CpuContext(std::shared_ptr<Budget> budget, bool isChecked)
      : budget_(std::move(budget)), checked_(isChecked ? &CheckedHeap::instance() : nullptr) {}

  Address allocate(MemoryKind kind, uint64_t bytes) override {
    spend(costOf(kind, bytes));
    std::byte* block =
        checked_ != nullptr ? checked_->allocate(bytes) : heap_.allocate(bytes, false);
    if (block != nullptr) return reinterpret_cast<Address>(block);
    *budget_ += costOf(kind, bytes);
    throw Error(Status::OutOfMemory,
                "The system refused " + std::to_string(bytes) + " bytes of memory.");
  }

  void free(MemoryKind kind, Address address, uint64_t bytes) noexcept override {
    if (checked_ != nullptr) {
      checked_->free(toPointer(address), bytes);
    } else {
      heap_.free(toPointer(address), bytes);
    }
    *budget_ += costOf(kind, bytes);
  }

  Address renew(Address address, uint64_t bytes, const std::function<bool()>& isIdle) override {
    if (checked_ == nullptr) return address;
    return reinterpret_cast<Address>(checked_->renew(toPointer(address), bytes, isIdle));
  }

  uint64_t freeMemory() override { return *budget_; }

  // Copies read and write host memory directly, so there is nothing to lock in place.
  void pin(std::byte* /*host*/, uint64_t /*bytes*/) override {}
  void unpin(std::byte* /*host*/) noexcept override {}

  std::unique_ptr<Stream> createStream() override { return cpu::createStream(checked_ != nullptr); }

  std::unique_ptr<Module> load(const std::vector<std::byte>& image) override {
    return loadModule(image);
  }

 private:
  static uint64_t costOf(MemoryKind kind, uint64_t bytes) {
    return kind == MemoryKind::Pinned ? 0 : bytes;
  }

  void spend(uint64_t bytes) {
    uint64_t left = *budget_;
    while (bytes <= left) {
      if (budget_->compare_exchange_weak(left, left - bytes)) return;
    }
    throw Error(Status::OutOfMemory, "The CPU device cannot allocate " + std::to_string(bytes) +
                                         " bytes: " + std::to_string(left) + " are free.");
  }

  std::shared_ptr<Budget> budget_;
  CheckedHeap* checked_;  // null with the check off
  Heap& heap_ = Heap::instance();
};

DeviceInfo describeDevice(const BackendOptions& options) {
  DeviceInfo info;
  info.name = platform::processorName();
  if (info.name.empty()) info.name = std::string(kArchitecture) + " CPU";
  info.architecture = kArchitecture;
  info.totalMemory = options.memoryLimit != 0 ? options.memoryLimit : options.hostMemory;
  info.multiprocessors = coreCount();
  info.warpSize = 32;
  info.maxThreadsPerBlock = kMaxThreadsPerBlock;
  info.maxSharedBytes = kMaxSharedBytes;
  info.maxBlock = {1024, 1024, 64};
  info.maxGrid = {0x7fffffff, 65535, 65535};
  info.isChecked = options.isChecked;
  return info;
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const BackendOptions& options)
      : devices_(options.deviceCount, describeDevice(options)) {
    for (const DeviceInfo& device : devices_) {
      budgets_.push_back(std::make_shared<Budget>(device.totalMemory));
    }
  }

  const std::vector<DeviceInfo>& devices() const override { return devices_; }

  std::unique_ptr<Context> start(uint32_t ordinal) override {
    return std::make_unique<CpuContext>(budgets_.at(ordinal), devices_.at(ordinal).isChecked);
  }

 private:
  std::vector<DeviceInfo> devices_;
  std::vector<std::shared_ptr<Budget>> budgets_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> openCpuBackend(const BackendOptions& options) {
  return std::make_unique<cpu::CpuBackend>(options);
}

}  // namespace offload
