#include "cuda/code.h"
#include "cuda/monitor.h"
#include "host-image.h"

namespace stand_in {
namespace {

class HostCode final : public Code {
 public:
  explicit HostCode(const std::string& bytes) : library_(bytes) {}

  std::vector<Variable> variables() const override {
    std::vector<Variable> found;
    for (const auto& symbol : library_.symbols()) {
      if (!symbol.isVariable) continue;
      found.push_back({symbol.name, reinterpret_cast<uintptr_t>(symbol.address), symbol.bytes});
    }
    return found;
  }

  KernelCode kernel(const std::string& name) const override {
    const Entry* entry = entryOf(name);
    require(entry != nullptr, kNotSupported);
    const auto run = [entry, hasBarriers = library_.hasBarriers()](Launch launch) {
      launch.entry = entry;
      launch.hasBarriers = hasBarriers;
      return runKernel(launch);
    };
    const std::vector parameters(entry->parameters, entry->parameters + entry->parameterCount);
    return {parameters, entry->launchBound, sharedBytesOf(name), {}, run};
  }

 private:
  const Entry* entryOf(const std::string& kernel) const {
    for (const auto& symbol : library_.symbols()) {
      if (symbol.isKernel && symbol.name == kernel) return library_.entryAt(symbol.address);
    }
    throw Refusal{kNotFound};
  }

  // A kernel's __shared__ variables have its name in theirs.
  unsigned sharedBytesOf(const std::string& kernel) const {
    const std::string prefix =
        "_ZZ" + (kernel[0] == '_' ? kernel.substr(2) : std::to_string(kernel.size()) + kernel);
    unsigned bytes = 0;
    for (const auto& symbol : library_.symbols()) {
      if (symbol.isShared && symbol.name.rfind(prefix + "E", 0) == 0) bytes += symbol.bytes;
    }
    return bytes;
  }

  const HostLibrary library_;
};

}  // namespace

std::unique_ptr<Code> loadHostBuild(const std::string& library) {
  return std::make_unique<HostCode>(library);
}

}  // namespace stand_in
