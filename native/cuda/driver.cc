#include "cuda/driver.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <memory>

#include "platform/library.h"

namespace offload::cuda {
namespace {

constexpr int kOldestVersion = 12000;
std::atomic<int> versionInUse{0};

// After one of these, every call on the device fails until the process ends.
bool isSticky(Result result) {
  constexpr Result sticky[] = {214, 226, 700, 702, 710, 714, 715,
                               716, 717, 718, 719, 721, 810, 911};
  return std::find(std::begin(sticky), std::end(sticky), result) != std::end(sticky);
}

Status statusOf(Result result) {
  switch (result) {
    case kOutOfMemory:
      return Status::OutOfMemory;
    case kInvalidImage:
    case kNoBinaryForGpu:
    case kInvalidPtx:
    case kUnsupportedPtxVersion:
    case kInvalidSource:
      return Status::InvalidImage;
    case kNotFound:
      return Status::SymbolNotFound;
    case kLaunchOutOfResources:
    case kAlreadyRegistered:
      return Status::InvalidArgument;
    case kNotSupported:
      return Status::Unsupported;
    default:
      return Status::Driver;
  }
}

const char* adviceFor(Result result) {
  switch (result) {
    case kNoBinaryForGpu:
      return " Build the image for this GPU's architecture.";
    case kUnsupportedPtxVersion:
      return " Update the driver, or build the image with an older toolkit.";
    case kLaunchOutOfResources:
      return " Use a smaller block, and check that the parameters are the kernel's.";
    case kAlreadyRegistered:
      return " Another library has pinned some of these bytes.";
    default:
      return "";
  }
}

const platform::Library& openLibrary(const std::string& path) {
  try {
    return *new platform::Library(path);
  } catch (const std::runtime_error& error) {
    throw Error(Status::NoDevice, error.what());
  }
}

}  // namespace

const Driver& Driver::open(const std::string& path) {
  const platform::Library& library = openLibrary(path);
  auto driver = std::make_unique<Driver>();
#define OFFLOAD_FIND(name, ...) \
  driver->name = reinterpret_cast<decltype(Api::name)>(library.find(#name));
#define OFFLOAD_REQUIRE(name, ...)                                                            \
  if (driver->name == nullptr) {                                                              \
    throw Error(Status::NoDevice, path + " has no " #name ", so it is not a CUDA 12 driver"); \
  }
  OFFLOAD_CUDA_FUNCTIONS(OFFLOAD_FIND)
  OFFLOAD_CUDA_OPTIONAL_FUNCTIONS(OFFLOAD_FIND)
  OFFLOAD_CUDA_FUNCTIONS(OFFLOAD_REQUIRE)
#undef OFFLOAD_FIND
#undef OFFLOAD_REQUIRE

  int version = 0;
  Result result = driver->cuInit(0);
  if (result == kSuccess) result = driver->cuDriverGetVersion(&version);
  if (result != kSuccess) throw Error(Status::NoDevice, driver->describe(result));
  if (version < kOldestVersion) {
    throw Error(Status::NoDevice, "the driver is for CUDA " + std::to_string(version / 1000) + "." +
                                      std::to_string(version % 1000 / 10) +
                                      "; update it to one for CUDA 12.0 or later");
  }
  versionInUse = version;
  return *driver.release();
}

int Driver::openedVersion() { return versionInUse; }

bool Driver::hasGraphs() const {
#define OFFLOAD_HAS(name, ...) \
  if ((name) == nullptr) return false;
  OFFLOAD_CUDA_GRAPH_FUNCTIONS(OFFLOAD_HAS)
#undef OFFLOAD_HAS
  return true;
}

Error Driver::errorFor(Result result, const std::string& doing) const {
  // A fault surfaces in whichever call comes next, so that call is not worth naming.
  if (isSticky(result)) {
    return {Status::KernelFault,
            "The GPU faulted: " + describe(result) +
                ". CUDA cannot use it again until the process restarts. To find the cause, run the "
                "program on the CPU device or under compute-sanitizer.",
            true};
  }
  const std::string message = "CUDA could not " + doing + ": " + describe(result) + ".";
  if (result == kDeinitialized) return {Status::DeviceLost, message, true};
  return {statusOf(result), message + adviceFor(result)};
}

std::string Driver::describe(Result result) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (cuGetErrorName(result, &name) != kSuccess || name == nullptr) {
    return "CUDA error " + std::to_string(result);
  }
  if (cuGetErrorString(result, &text) != kSuccess || text == nullptr) return name;
  return std::string(name) + " (" + text + ")";
}

}  // namespace offload::cuda
