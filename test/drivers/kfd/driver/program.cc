#include "driver/program.h"

#include <dlfcn.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <cstring>
#include <sstream>

#include "attachment.h"
#include "driver/machine.h"

namespace stand_in::kfd {
namespace {

// ROCr's interface for debuggers, which says what is loaded where.
const hsa_ven_amd_loader_1_01_pfn_t& loader() {
  static const auto table = [] {
    void* rocr = dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_NOLOAD);
    const auto fill = reinterpret_cast<decltype(&hsa_system_get_major_extension_table)>(
        dlsym(rocr, "hsa_system_get_major_extension_table"));
    hsa_ven_amd_loader_1_01_pfn_t functions{};
    fill(HSA_EXTENSION_AMD_LOADER, 1, sizeof functions, &functions);
    return functions;
  }();
  return table;
}

struct Loaded {
  const char* elf = nullptr;
  uint64_t base = 0;
};

Loaded loadedAt(uint64_t address) {
  hsa_executable_t executable{};
  if (loader().hsa_ven_amd_loader_query_executable(reinterpret_cast<void*>(address), &executable)) {
    violation("a kernel is not loaded");
  }
  const auto read = [](hsa_executable_t, hsa_loaded_code_object_t object, void* data) {
    const auto get = loader().hsa_ven_amd_loader_loaded_code_object_get_info;
    auto* loaded = static_cast<Loaded*>(data);
    get(object, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, &loaded->base);
    return get(object, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE,
               &loaded->elf);
  };
  Loaded loaded;
  loader().hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, read, &loaded);
  return loaded;
}

std::map<std::string, Elf64_Sym> symbolsOf(const char* elf) {
  const std::string table = sectionOf(elf, ".dynsym");
  const std::string names = sectionOf(elf, ".dynstr");
  std::map<std::string, Elf64_Sym> symbols;
  for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol{};
    std::memcpy(&symbol, table.data() + at, sizeof symbol);
    symbols[names.c_str() + symbol.st_name] = symbol;
  }
  return symbols;
}

}  // namespace

std::shared_ptr<Program> Program::holding(uint64_t kernelObject) {
  static auto& mutex = *new std::mutex();
  static auto& byBase = *new std::map<uint64_t, std::shared_ptr<Program>>();
  const auto [elf, base] = loadedAt(kernelObject);
  // Addresses are used again. A load writes a fresh ELF header at its base, which erases this mark.
  char& isKnown = *reinterpret_cast<char*>(base + kAttachedMark - 1);
  const std::lock_guard lock(mutex);
  if (isKnown == 0) byBase[base] = std::make_shared<Program>(elf, base);
  isKnown = 1;
  return byBase.at(base);
}

Program::Program(const char* elf, uint64_t base) {
  if (elf[kAttachedMark] == 0) violation("a code object has no host build");
  const char* at = elf + attachmentOffset(*reinterpret_cast<const Elf64_Ehdr*>(elf));
  Attachment sizes{};
  std::memcpy(&sizes, at, sizeof sizes);
  at += sizeof sizes;
  library_ = std::make_unique<HostLibrary>(std::string(at + sizes.symbolBytes, sizes.libraryBytes));

  const auto symbols = symbolsOf(elf);
  std::istringstream names(std::string(at, sizes.symbolBytes));
  const Entry* entry = library_->entries();
  for (std::string name; std::getline(names, name); entry++) {
    const auto descriptor = symbols.find(name + ".kd");
    if (descriptor == symbols.end()) continue;
    const uint64_t address = base + descriptor->second.st_value;
    const auto* fields = reinterpret_cast<const uint32_t*>(address);
    kernels_[address] = {fields[0], fields[1], fields[2], entry};
  }
  for (const HostLibrary::Symbol& onHost : library_->symbols()) {
    const auto onDevice = symbols.find(onHost.name);
    if (!onHost.isVariable || onDevice == symbols.end()) continue;
    variables_.push_back({reinterpret_cast<char*>(base + onDevice->second.st_value), onHost.address,
                          std::string(onHost.address, onHost.bytes)});
  }
}

const Program::Kernel& Program::kernelAt(uint64_t kernelObject) const {
  const auto found = kernels_.find(kernelObject);
  if (found == kernels_.end())
    violation("a kernel has no host build, as no name expression had it");
  return found->second;
}

void Program::synchronizeVariables() {
  const std::lock_guard lock(mutex_);
  for (auto& [onDevice, onHost, agreed] : variables_) {
    for (size_t at = 0; at < agreed.size(); at++) {
      if (onHost[at] != agreed[at]) {
        onDevice[at] = agreed[at] = onHost[at];
      } else if (onDevice[at] != agreed[at]) {
        onHost[at] = agreed[at] = onDevice[at];
      }
    }
  }
}

}  // namespace stand_in::kfd
