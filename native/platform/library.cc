#include "platform/library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <csignal>
#include <stdexcept>
#include <utility>

#include "platform/pages.h"

namespace offload::platform {
namespace {

using SignalHandler = void (*)(int);

SignalHandler leaveSignalAlone(int /*signal*/, SignalHandler /*handler*/) { return SIG_DFL; }

uintptr_t dynamicEntry(const link_map& library, int tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  }
  return 0;
}

}  // namespace

Library::Library(const std::string& path, std::shared_ptr<const Descriptor> file)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)), file_(std::move(file)) {
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

Library::~Library() { dlclose(handle_); }

void* Library::find(const char* symbol) const { return dlsym(handle_, symbol); }

uintptr_t Library::start() const {
  link_map* library = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &library) == 0 ? library->l_addr : 0;
}

// The library calls through a table of addresses that the loader has filled in.
// NOLINTBEGIN(performance-no-int-to-ptr)
void Library::keepFromSettingSignals() const {
  link_map* library = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &library) != 0) return;
  uintptr_t table = dynamicEntry(*library, DT_JMPREL);
  if (table == 0) return;
  // Some loaders leave this relative to the library's start.
  if (table < library->l_addr) table += library->l_addr;
  const auto* calls = reinterpret_cast<const ElfW(Rela)*>(table);
  const void* const real = dlsym(RTLD_DEFAULT, "signal");
  for (size_t at = 0; at < dynamicEntry(*library, DT_PLTRELSZ) / sizeof *calls; at++) {
    const uintptr_t address = library->l_addr + calls[at].r_offset;
    auto& target = *reinterpret_cast<void**>(address);
    if (target != real) continue;
    void* const page = reinterpret_cast<void*>(address - address % pageBytes());
    if (mprotect(page, pageBytes(), PROT_READ | PROT_WRITE) != 0) continue;
    target = reinterpret_cast<void*>(leaveSignalAlone);
  }
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace offload::platform
