#include "platform/system.h"

#include <elf.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <stdexcept>

#include "platform/descriptor.h"
#include "platform/pages.h"

namespace offload::platform {
namespace {

// The loader trusts these offsets, and dies of a bus error if they lie past the end.
void checkSegments(const std::vector<std::byte>& image) {
  const auto require = [&](uint64_t offset, uint64_t bytes) {
    if (offset > image.size() || bytes > image.size() - offset) {
      throw std::runtime_error("it is truncated");
    }
  };
  Elf64_Ehdr header;
  require(0, sizeof header);
  std::memcpy(&header, image.data(), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    throw std::runtime_error("it is not an ELF file");
  }
  require(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t index = 0; index < header.e_phnum; index++) {
    Elf64_Phdr segment;
    std::memcpy(&segment, &image[header.e_phoff + index * sizeof segment], sizeof segment);
    if (segment.p_filesz > 0) require(segment.p_offset, segment.p_filesz);
  }
}

// A debugger opens each library's path, and would take /proc/self for its own. Once a file is
// closed, its number may come to mean a pipe or another module. So that path goes by the loading
// thread, and ends with it.
std::string folderOfDescriptors(bool staysOpen) {
  std::array<char, 64> target{};
  const char* const link = staysOpen ? "/proc/self" : "/proc/thread-self";
  const bool isKnown = readlink(link, target.data(), target.size() - 1) > 0;
  return std::string("/proc/") + (isKnown ? target.data() : "self") + "/fd/";
}

// The loader returns any library that it already has under the same path, and descriptor numbers
// are reused. So each path is made unique by spelling a serial number in "./" and "/", which do not
// change the file that it names.
std::string unusedPathTo(const Descriptor& file, bool staysOpen) {
  static std::atomic<uint64_t> loads{0};
  std::string path = folderOfDescriptors(staysOpen);
  for (uint64_t bits = ++loads; bits != 0; bits >>= 1) path += (bits & 1) != 0 ? "./" : "/";
  return path + std::to_string(file.number());
}

// This reads only the first core's lines, since reading them all takes milliseconds on a large
// machine.
std::vector<std::string> processorFacts() {
  std::vector<std::string> lines;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) lines.push_back(line);
  return lines;
}

}  // namespace

uint32_t usableCores() {
  std::array<cpu_set_t, 8> sets{};  // one holds only 1,024 cores
  if (sched_getaffinity(getpid(), sizeof sets, sets.data()) != 0) return 1;
  return static_cast<uint32_t>(std::max(1, CPU_COUNT_S(sizeof sets, sets.data())));
}

uint64_t physicalMemory() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * pageBytes(); }

uint64_t addressSpaceLimit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

std::string processorName() {
  for (const std::string& line : processorFacts()) {
    const size_t colon = line.find(": ");
    if (line.rfind("model name", 0) == 0 && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return {};
}

std::string processorIdentity() {
  std::string identity;
  for (const std::string& line : processorFacts()) {
    for (const char* key : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU part"}) {
      if (line.rfind(key, 0) == 0) identity.append(line).append("\n");
    }
  }
  return identity;
}

std::vector<std::string> processorFeatures() {
  std::vector<std::string> features;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) features.emplace_back("avx2");
  if (__builtin_cpu_supports("fma")) features.emplace_back("fma");
  if (__builtin_cpu_supports("avx512f")) features.emplace_back("avx512f");
  if (__builtin_cpu_supports("avx512bw")) features.emplace_back("avx512bw");
  if (__builtin_cpu_supports("avx512dq")) features.emplace_back("avx512dq");
  if (__builtin_cpu_supports("avx512vl")) features.emplace_back("avx512vl");
#endif
  return features;
}

int64_t coarseTime() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

// The C library lets a handler call exit again, and keeps the later status.
void changeExitStatus(int status) { std::exit(status); }  // NOLINT(concurrency-mt-unsafe)

void writeToStandardOutput(const char* text, size_t bytes) noexcept {
  while (bytes > 0) {
    const ssize_t written = write(STDOUT_FILENO, text, bytes);
    if (written >= 0) {
      text += written;
      bytes -= static_cast<size_t>(written);
    } else if (errno == EAGAIN) {  // Node may have made it non-blocking
      pollfd output{STDOUT_FILENO, POLLOUT, 0};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

std::unique_ptr<Library> loadLibrary(const std::vector<std::byte>& image, bool isForDebugger) {
  checkSegments(image);
  const std::string failure = "no file could hold it";
  const auto file =
      std::make_shared<Descriptor>(memfd_create("offload-kernels", MFD_CLOEXEC), failure);
  file->writeAll(image.data(), image.size());
  return std::make_unique<Library>(unusedPathTo(*file, isForDebugger),
                                   isForDebugger ? file : nullptr);
}

}  // namespace offload::platform
