// The driver's functions for modules and launches.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <set>

#include "cuda/arena.h"
#include "cuda/code.h"
#include "cuda/image.h"
#include "cuda/memory.h"
#include "cuda/parameters.h"
#include "cuda/work.h"
#include "kernel-runner.h"

namespace stand_in {
namespace {

struct Module : Object {
  static constexpr const char* kKind = "module";
  Module(Gpu& gpu, std::unique_ptr<Code> code) : Object(kKind, gpu), code(std::move(code)) {}

  const std::unique_ptr<Code> code;
  const std::vector<Code::Variable> variables = code->variables();
  std::set<std::string> loadedKernels;
  std::vector<uintptr_t> parts;  // the handles of its functions and variables
};

struct Function : Object {
  static constexpr const char* kKind = "function";
  Function(const std::shared_ptr<Module>& module, KernelCode code)
      : Object(kKind, module->gpu), module(module), code(std::move(code)) {}

  const std::shared_ptr<Module> module;
  const KernelCode code;
  const std::vector<size_t> offsets =
      parameterOffsets(gpu.sm, code.parameters.data(), code.parameters.size());
  unsigned dynamicBytes = kDefaultSharedBytes - code.staticBytes;
};

// Translating PTX takes seconds, during which the streams go on.
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock_.unlock(); }
  ~Unlocked() { lock_.lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  Lock& lock_;
};

std::unique_ptr<Code> load(const Call& call, const void* image) {
  const auto [isPtx, bytes] = unwrapImage(static_cast<const char*>(image), call.gpu.sm);
  if (!isPtx) return loadHostBuild(bytes);
  const Unlocked unlocked(call.lock);
  return loadPtx(bytes);
}

void checkShape(const Function& function, const Launch& launch) {
  const auto within = [](const uint3& size, const uint3& most) {
    return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;
  };
  const uint3& block = launch.block;
  if (!within(launch.grid, {INT32_MAX, 65535, 65535}) || !within(block, {1024, 1024, 64}) ||
      block.x * block.y * block.z > function.code.launchBound) {
    refuse(kInvalidValue, "the grid or the block is empty or too large");
  }
  const uint3& required = function.code.requiredBlock;
  require(required.x == 0 || std::memcmp(&required, &block, sizeof block) == 0);
  if (launch.sharedBytes > function.dynamicBytes) refuse(kInvalidValue, "too much shared memory");
}

std::vector<const void*> argumentsOf(const Function& function, void** list, void** extra) {
  const size_t count = function.code.parameters.size();
  if (list != nullptr && extra != nullptr) refuse(kInvalidValue, "both kinds of arguments");
  if (list != nullptr) return std::vector<const void*>(list, list + count);
  const char* buffer = nullptr;
  size_t bytes = 0;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    const auto key = reinterpret_cast<size_t>(extra[0]);
    if (key == kLaunchBuffer) buffer = static_cast<const char*>(extra[1]);
    if (key == kLaunchBufferSize) bytes = *static_cast<const size_t*>(extra[1]);
  }
  if (bytes != function.offsets[count]) {
    refuse(kLaunchOutOfResources, "the arguments are not the size of the parameters");
  }
  std::vector<const void*> arguments(count);
  for (unsigned i = 0; i < count; i++) arguments[i] = buffer + function.offsets[i];
  return arguments;
}

std::shared_ptr<Block> targetOf(const Call& call, const void* argument) {
  uintptr_t address = 0;
  std::memcpy(&address, argument, sizeof address);
  auto block = blockAt(address);
  if (!block) block = blockAt(address - 1);  // an empty array may lie at the end of one
  if (!block && (Arena::device().contains(address) || Arena::host().contains(address))) {
    refuse(kInvalidValue, "use after free: an argument points at freed memory");
  }
  if (block && block->isOnDevice() && &block->gpu != &call.gpu) {
    refuse(kInvalidValue, "wrong context: an argument points at the other GPU's memory");
  }
  return block;
}

}  // namespace

Stream::Work kernelWork(const Call& call, const KernelNode& kernel) {
  const auto function = call.find<Function>(kernel.function);
  const auto axes = [](const auto& size) { return uint3{size[0], size[1], size[2]}; };
  Launch launch{nullptr, false, axes(kernel.grid), axes(kernel.block), kernel.sharedBytes, {}};
  checkShape(*function, launch);
  std::vector<std::shared_ptr<Object>> uses{function->module};
  const Parameter* parameter = function->code.parameters.data();
  for (const void* argument : argumentsOf(*function, kernel.list, kernel.extra)) {
    auto& copy = launch.arguments.emplace_back(parameter->size / sizeof(std::max_align_t) + 1);
    std::memcpy(copy.data(), argument, parameter->size);
    if (parameter++->isPointer) uses.push_back(targetOf(call, argument));
  }
  return {"run:kernel", uses, [function, launch] { return function->code.run(launch); }};
}

size_t parameterBytesOf(const Call& call, FunctionHandle function) {
  return call.find<Function>(function)->offsets.back();
}

STAND_IN_EXPORT Result cuModuleLoadDataEx(ModuleHandle* handle, const void* image, unsigned count,
                                          JitOption* options, void** values) {
  return inContext(__func__, [&](const Call& call) {
    try {
      catchFaults(Arena::explainTouch);
      const auto module = std::make_shared<Module>(call.gpu, load(call, image));
      for (const auto& variable : module->variables) {
        module->parts.push_back(variable.address);
        addBlock(BlockKind::Variable, call.gpu, variable.address, variable.bytes);
      }
      call.add(handle, module);
    } catch (const BadImage& bad) {
      std::map<JitOption, void*> given;
      for (unsigned i = 0; i < count; i++) given[options[i]] = values[i];
      std::snprintf(static_cast<char*>(given[JitOption::ErrorLog]),
                    reinterpret_cast<size_t>(given[JitOption::ErrorLogBytes]), "%s",
                    bad.log.c_str());
      throw Refusal{bad.result};
    } catch (const std::runtime_error&) {
      throw Refusal{kInvalidImage};
    }
  });
}

STAND_IN_EXPORT Result cuModuleUnload(ModuleHandle handle) {
  return cleaningUp(__func__, [&](const Call& call) {
    const auto module = call.remove<Module>(handle);
    for (const uintptr_t part : module->parts) {
      lasting<Objects>().extract(part).mapped()->destroy();
    }
  });
}

STAND_IN_EXPORT Result cuModuleGetFunction(FunctionHandle* function, ModuleHandle handle,
                                           const char* name) {
  return inContext(__func__, [&](const Call& call) {
    const auto module = call.find<Module>(handle);
    KernelCode code = module->code->kernel(name);
    if (module->loadedKernels.insert(name).second) {
      // The driver loads a kernel only now, on an idle GPU.
      const ContextLock locked(call);
      Stream::waitForAll(call);
    }
    call.add(function, std::make_shared<Function>(module, std::move(code)));
    module->parts.push_back(reinterpret_cast<uintptr_t>(*function));
  });
}

STAND_IN_EXPORT Result cuModuleGetGlobal_v2(Pointer* address, size_t* bytes, ModuleHandle module,
                                            const char* name) {
  return inContext(__func__, [&](const Call& call) {
    for (const auto& variable : call.find<Module>(module)->variables) {
      if (variable.name != name) continue;
      *address = variable.address;
      *bytes = variable.bytes;
      return;
    }
    throw Refusal{kNotFound};
  });
}

STAND_IN_EXPORT Result cuFuncGetAttribute(int* value, FunctionAttribute attribute,
                                          FunctionHandle handle) {
  return inContext(__func__, [&](const Call& call) {
    const auto function = call.find<Function>(handle);
    const std::map<FunctionAttribute, unsigned> values = {
        {FunctionAttribute::MaxThreadsPerBlock, function->code.launchBound},
        {FunctionAttribute::StaticSharedBytes, function->code.staticBytes},
        {FunctionAttribute::MaxDynamicSharedBytes, function->dynamicBytes}};
    require(values.count(attribute) == 1);
    *value = static_cast<int>(values.at(attribute));
  });
}

STAND_IN_EXPORT Result cuFuncSetAttribute(FunctionHandle handle, FunctionAttribute attribute,
                                          int value) {
  return inContext(__func__, [&](const Call& call) {
    const auto function = call.find<Function>(handle);
    require(attribute == FunctionAttribute::MaxDynamicSharedBytes && value >= 0);
    if (value + function->code.staticBytes > kMaxSharedBytes) {
      refuse(kInvalidValue, "too much shared memory");
    }
    function->dynamicBytes = value;
  });
}

STAND_IN_EXPORT Result cuFuncGetParamInfo(FunctionHandle handle, size_t index, size_t* offset,
                                          size_t* size) {
  return inContext(__func__, [&](const Call& call) {
    const auto function = call.find<Function>(handle);
    require(index < function->code.parameters.size());
    *offset = function->offsets[index];
    *size = function->code.parameters[index].size;
  });
}

STAND_IN_EXPORT Result cuLaunchKernel(FunctionHandle handle, unsigned gridX, unsigned gridY,
                                      unsigned gridZ, unsigned blockX, unsigned blockY,
                                      unsigned blockZ, unsigned sharedBytes, StreamHandle stream,
                                      void** list, void** extra) {
  return inContext(__func__, [&](const Call& call) {
    const KernelNode kernel{
        handle, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, list, extra};
    call.find<Stream>(stream)->add(kernelWork(call, kernel));
  });
}

}  // namespace stand_in
