#include "platform/thread.h"

#include <memory>
#include <utility>

#include "platform/windows/api.h"

namespace offload::platform {
namespace {

DWORD WINAPI runThread(void* argument) noexcept {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  if (auto* describe =
          systemFunction<HRESULT(HANDLE, PCWSTR)>(L"kernelbase.dll", "SetThreadDescription")) {
    describe(GetCurrentThread(), wide(start->name).c_str());
  }
  start->body();
  return 0;
}

// Process-wide state must outlive the workers that load the addon one after another.
[[maybe_unused]] const bool kIsNeverUnloaded = [] {
  HMODULE self = nullptr;
  return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                            reinterpret_cast<LPCWSTR>(runThread), &self) != 0;
}();

// Windows has no notion of a main thread, so this looks for the one that began at the program's
// entry.
bool beganAtEntry() {
  constexpr int kStartAddress = 9;
  auto* query = systemFunction<LONG(HANDLE, int, void*, ULONG, ULONG*)>(L"ntdll.dll",
                                                                        "NtQueryInformationThread");
  const std::byte* start = nullptr;
  query(GetCurrentThread(), kStartAddress, static_cast<void*>(&start), sizeof start, nullptr);
  const auto* program = reinterpret_cast<const std::byte*>(GetModuleHandleW(nullptr));
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      program + reinterpret_cast<const IMAGE_DOS_HEADER*>(program)->e_lfanew);
  return start == program + headers->OptionalHeader.AddressOfEntryPoint;
}

}  // namespace

void startThread(const char* name, std::function<void()> body) {
  auto start = std::make_unique<ThreadStart>(ThreadStart{name, std::move(body)});
  HANDLE made = CreateThread(nullptr, kThreadStackBytes, runThread, start.get(),
                             STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  const Handle thread(made, "The system refuses to start another thread. Close some programs");
  // The thread owns it now.
  [[maybe_unused]] const ThreadStart* const given = start.release();
}

bool isMainThread() {
  thread_local const bool isMain = beganAtEntry();
  return isMain;
}

}  // namespace offload::platform
