#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "backend.h"
#include "runtime/threads.h"

namespace offload {

// A module's first image, or a later one with more template instances.
struct LoadedImage {
  std::shared_ptr<Module> module;
  std::string manifest;  // only the library reads this; it spares other threads the compile
};

// The context, memory and modules that a device has from its driver between one start and the next
// shutdown. The last holder frees them all, so a call that races with a shutdown leaks nothing.
class DeviceResources {
 public:
  explicit DeviceResources(std::shared_ptr<Context> context) : context_(std::move(context)) {}
  ~DeviceResources();
  DeviceResources(const DeviceResources&) = delete;
  DeviceResources& operator=(const DeviceResources&) = delete;

  const std::shared_ptr<Context>& context() const { return context_; }
  // The future is ready when the destructor has freed everything. Call this only once.
  std::future<void> ended() { return ended_.get_future(); }

  Address allocate(uint64_t bytes);
  void free(Address address, uint64_t bytes);
  // Works like Context::renew.
  Address renew(Address address, uint64_t bytes, const std::function<bool()>& isIdle);

  std::vector<LoadedImage> imagesOf(int32_t registration);
  // Loads nothing, and returns false, if another thread has filled `slot` meanwhile.
  bool load(int32_t registration, size_t slot, const std::vector<std::byte>& image,
            const std::vector<std::string>& kernels, std::string manifest, threads::Id owner);
  std::vector<LoadedImage> takeImagesOf(int32_t registration);
  size_t moduleCount();

 private:
  struct Block {
    Address address;
    uint64_t bytes;
  };

  void forgetFreed();

  std::shared_ptr<Context> context_;
  std::promise<void> ended_;
  std::mutex loadMutex_;  // held across the driver's load, and taken before `mutex_`
  std::mutex mutex_;
  // The blocks are in a list, which takes a third of the memory of a map. Freed addresses collect
  // in `freed_`, and are removed from the list in batches.
  std::deque<Block> blocks_;
  std::unordered_multiset<Address> freed_;
  std::map<int32_t, std::vector<LoadedImage>> images_;
};

}  // namespace offload
