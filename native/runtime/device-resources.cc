#include "runtime/device-resources.h"

#include <utility>

namespace offload {
namespace {

// A driver loads a kernel when it is first looked up, and may wait for running kernels to do so.
// Looking them all up now keeps that wait out of a launch.
void resolve(Module& module, const std::vector<std::string>& kernels) {
  for (const std::string& symbol : kernels) {
    try {
      module.function(symbol);
    } catch (const Error& error) {
      // The other kernels are still usable. A later lookup of this one reports the error.
      if (error.fatal()) throw;
    }
  }
}

}  // namespace

DeviceResources::~DeviceResources() {
  images_.clear();
  forgetFreed();
  for (const auto& [address, bytes] : blocks_) context_->free(MemoryKind::Device, address, bytes);
  context_.reset();
  ended_.set_value();
}

Address DeviceResources::allocate(uint64_t bytes) {
  const Address address = context_->allocate(MemoryKind::Device, bytes);
  const std::lock_guard lock(mutex_);
  blocks_.push_back({address, bytes});
  return address;
}

void DeviceResources::free(Address address, uint64_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    freed_.insert(address);
    if (2 * freed_.size() > blocks_.size()) forgetFreed();
  }
  context_->free(MemoryKind::Device, address, bytes);
}

Address DeviceResources::renew(Address address, uint64_t bytes,
                               const std::function<bool()>& isIdle) {
  const std::lock_guard lock(mutex_);
  const Address fresh = context_->renew(address, bytes, isIdle);
  if (fresh == address) return address;
  blocks_.push_back({fresh, bytes});
  freed_.insert(address);
  if (2 * freed_.size() > blocks_.size()) forgetFreed();
  return fresh;
}

// The driver may have reused a freed address, so this removes the oldest entry for each.
void DeviceResources::forgetFreed() {
  std::deque<Block> live;
  for (const Block& block : blocks_) {
    const auto freed = freed_.find(block.address);
    if (freed == freed_.end()) {
      live.push_back(block);
    } else {
      freed_.erase(freed);
    }
  }
  blocks_ = std::move(live);
}

std::vector<LoadedImage> DeviceResources::imagesOf(int32_t registration) {
  const std::lock_guard lock(mutex_);
  const auto found = images_.find(registration);
  return found == images_.end() ? std::vector<LoadedImage>() : found->second;
}

bool DeviceResources::load(int32_t registration, size_t slot, const std::vector<std::byte>& image,
                           const std::vector<std::string>& kernels, std::string manifest,
                           threads::Id owner) {
  const std::lock_guard loading(loadMutex_);
  if (imagesOf(registration).size() != slot) return false;
  std::shared_ptr<Module> module = context_->load(image);
  resolve(*module, kernels);

  const std::lock_guard lock(mutex_);
  // A dead owner's registration may be gone already, and then nothing would unload the module.
  if (!threads::isAlive(owner)) return false;
  images_[registration].push_back({std::move(module), std::move(manifest)});
  return true;
}

std::vector<LoadedImage> DeviceResources::takeImagesOf(int32_t registration) {
  const std::lock_guard lock(mutex_);
  auto entry = images_.extract(registration);
  return entry ? std::move(entry.mapped()) : std::vector<LoadedImage>();
}

size_t DeviceResources::moduleCount() {
  const std::lock_guard lock(mutex_);
  return images_.size();
}

}  // namespace offload
