// The one interface that every backend implements. Backends hold no mapping policy and no reference
// counts. Failures are thrown as offload::Error; destructors never throw. Any thread may call any
// object here, except that a Stream is used by one thread at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "error.h"
#include "host-access.h"

namespace offload {

// A device or host address. It must be below 2^53, since JavaScript holds it as a number.
using Address = uint64_t;
using Dim3 = std::array<uint32_t, 3>;

struct DeviceInfo {
  std::string name;
  std::string architecture;
  uint64_t totalMemory = 0;
  uint32_t multiprocessors = 0;
  uint32_t warpSize = 0;
  uint32_t maxThreadsPerBlock = 0;
  uint32_t maxSharedBytes = 0;  // the most that a kernel can opt in to
  Dim3 maxBlock{};
  Dim3 maxGrid{};
  bool isChecked = false;  // the checker knows its memory
};

enum class MemoryKind : uint8_t { Device, Pinned, Managed };

struct ParameterLayout {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// A kernel's parameters. The list is absent if neither the image nor the driver knows them.
using Parameters = std::optional<std::vector<ParameterLayout>>;

struct FunctionInfo {
  uint32_t maxThreadsPerBlock = 0;
  uint32_t maxDynamicSharedBytes = 0;
  bool isChecked = false;  // its code feeds the checker
};

class Function {
 public:
  virtual ~Function() = default;
  virtual const FunctionInfo& info() const = 0;
  virtual Parameters readParameters() const { return std::nullopt; }
};

struct Variable {
  Address address = 0;
  uint64_t bytes = 0;
};

// A loaded image. Destroying it unloads it, and none of its kernels is running by then.
class Module {
 public:
  virtual ~Module() = default;
  // The result lives as long as the module. Both throw SymbolNotFound. The first call for a
  // function may wait for running kernels.
  virtual Function& function(const std::string& symbol) = 0;
  virtual Variable variable(const std::string& symbol) = 0;
};

// An upload or download of `rows` runs of `bytes`, which start `pitch` bytes apart on both sides.
// It is never empty.
struct Transfer {
  Address device = 0;
  std::byte* host = nullptr;
  uint64_t bytes = 0;
  uint64_t rows = 1;
  uint64_t pitch = 0;
  bool pinned = false;  // all the host bytes lie in one range that this backend pinned
  // The host bytes are pinned, but are freed when their worker thread ends.
  bool workerOwned = false;
  // A stream holds a Use of this while it touches host bytes that end with their thread.
  HostAccess* access = nullptr;
};

class Context;
namespace check {
class LaunchCheck;
}

// A copy between the stream's own device and another. It is never empty.
struct PeerCopy {
  Address target = 0;
  Address source = 0;
  uint64_t bytes = 0;
  Context* peer = nullptr;
  bool peerIsTarget = false;
};

// Lets a queue stop a kernel that has started. Any thread may call it.
class CancellationPoint {
 public:
  virtual ~CancellationPoint() = default;
  virtual void throwIfCancelled() const = 0;
  // Whether a prompt stop is worth some of the kernel's speed.
  virtual bool isUrgent() const = 0;
};

// The shape is not empty, and within the device's and the function's limits.
struct Launch {
  Function* function = nullptr;
  Dim3 grid{};
  Dim3 block{};
  uint32_t sharedBytes = 0;
  // The arguments are laid out as a C struct of the parameters, without tail padding. They are
  // valid only during the call, and aligned to only 8 bytes.
  const std::byte* arguments = nullptr;
  uint32_t argumentBytes = 0;
  // Each parameter's offset in `arguments`. It is null if the parameters could not be checked
  // against the image.
  const uint32_t* offsets = nullptr;
  uint32_t parameterCount = 0;  // the length of `offsets`
  // The CPU device sets this for a kernel whose code is checked, and for no other.
  check::LaunchCheck* check = nullptr;
  // If this is set, a device that can stop between blocks calls it there.
  const CancellationPoint* cancellation = nullptr;
};

// These two are the arguments of Stream::copy and Stream::fill.
struct DeviceCopy {
  Address target = 0;
  Address source = 0;
  uint64_t bytes = 0;
};
struct Fill {
  Address target = 0;
  uint64_t bytes = 0;
  uint32_t pattern = 0;
  uint32_t width = 1;
};

using GraphNode = std::variant<Launch, DeviceCopy, Fill>;

// A chain of nodes that a driver runs with one call. It is used by one thread at a time, and is
// launched on another stream only once its earlier launches are over. Any thread may destroy it,
// after its last launch is over and before its context goes. Its functions and memory outlive it
// too, unless the graph has gone stale, and then it is never launched again.
class ExecutableGraph {
 public:
  virtual ~ExecutableGraph() = default;
};

// When a device reached a point in a stream, in milliseconds.
struct Timestamp {
  double host = 0;    // on the scale of hostMilliseconds(), as nearly as that is known
  double device = 0;  // on the context's own clock, which gives exact intervals
};

// The result of the work between two markers.
struct Completion {
  std::optional<Error> error;
  // A timed marker has the time at which the device reached it, or the reason why that is unknown.
  Timestamp time;
  std::optional<Error> timeError;
};

// A point in a stream.
class Marker {
 public:
  virtual ~Marker() = default;
};

enum class Timed : bool { No, Yes };

// Work that runs in order, as on a CUDA stream. Calls come from a queue's own thread, so they may
// block. A call is certain to have taken effect only when the next marker completes, and its host
// memory stays valid until then. The stream stays usable after an error that is not fatal.
// Destroying a stream waits for its markers.
class Stream {
 public:
  using OnComplete = std::function<void(const Completion&)>;

  virtual ~Stream() = default;
  // True when every call has finished its work by the time it returns.
  virtual bool immediate() const = 0;
  virtual void upload(const Transfer& transfer) = 0;
  virtual void download(const Transfer& transfer) = 0;
  // Copies within this device. The ranges are not empty and do not overlap.
  virtual void copy(Address target, Address source, uint64_t bytes) = 0;
  // This is called only for devices that Backend::arePeers allows.
  virtual void copyWithPeer(const PeerCopy& /*copy*/) {
    throw Error(Status::Unsupported, "This device has no direct path to another.");
  }
  // Repeats the low `width` bytes of `pattern`. The width is 1, 2 or 4, and divides both `target`
  // and `bytes`.
  virtual void fill(Address target, uint64_t bytes, uint32_t pattern, uint32_t width) = 0;
  virtual void launch(const Launch& launch) = 0;
  // Makes a graph that runs the nodes in order, on any stream of this context. There is at least
  // one node. Returns null if the device has no graphs.
  virtual std::unique_ptr<ExecutableGraph> instantiate(const std::vector<GraphNode>& /*nodes*/) {
    return nullptr;
  }
  virtual void launchGraph(ExecutableGraph& /*graph*/) {}
  // Gives the next launch, whose kernel is checked, its ticket from check/tickets.h.
  virtual void useTicket(int32_t /*ticket*/) {}

  // Marks the end of the work so far, and returns at once. `onComplete` is called when that work is
  // over, from any thread, in the order of the markers. It also gets any failure of the marker
  // itself. The result may be null.
  virtual std::shared_ptr<Marker> mark(Timed timed, OnComplete onComplete) = 0;
  // Makes later work wait on the device for another stream's marker, as cuStreamWaitEvent does.
  // Returns false if the device cannot do that.
  virtual bool enqueueWait(const std::shared_ptr<Marker>& /*marker*/) { return false; }
  // Whether work that the device had accepted has failed. Later work may have read what it left
  // unwritten, so every later marker fails too, until recover().
  virtual bool hasFailed() const { return false; }
  // Waits for every marker, and clears the failure.
  virtual void recover() {}
};

// A started device. Everything made from it is destroyed before it is, and it then releases the
// driver. Pinned and managed memory keeps a context alive past a shutdown, so a device may have
// several contexts.
class Context {
 public:
  virtual ~Context() = default;
  // `bytes` is not zero. The block is aligned to 256 bytes and not cleared. Pinned memory is pinned
  // for every device of the backend. Throws OutOfMemory.
  virtual Address allocate(MemoryKind kind, uint64_t bytes) = 0;
  // This may block. The caller has waited for the block's last use.
  virtual void free(MemoryKind kind, Address address, uint64_t bytes) noexcept = 0;
  // A checked device gives a block that is to be used again a new address, if it can. The old one
  // stays valid until `isIdle` is true. The result replaces `address`, and costs no more memory.
  virtual Address renew(Address address, uint64_t /*bytes*/,
                        const std::function<bool()>& /*isIdle*/) {
    return address;
  }
  virtual uint64_t freeMemory() = 0;
  // Pins the range for every device of the backend. Pinned ranges never overlap.
  virtual void pin(std::byte* host, uint64_t bytes) = 0;
  virtual void unpin(std::byte* host) noexcept = 0;
  virtual std::unique_ptr<Stream> createStream() = 0;
  // Throws InvalidImage. Each load has device variables of its own.
  virtual std::unique_ptr<Module> load(const std::vector<std::byte>& image) = 0;
};

struct CompileRequest {
  std::string source;
  std::string fileName;
  std::vector<std::pair<std::string, std::string>> headers;  // name and text
  std::vector<std::string> options;
  std::vector<std::string> nameExpressions;
};

struct CompileResult {
  bool succeeded = false;
  std::string log;
  std::vector<std::byte> image;
  std::vector<std::string> loweredNames;  // one for each name expression; empty if it has none
};

// A vendor's in-process compiler. It is never unloaded.
class Compiler {
 public:
  virtual ~Compiler() = default;
  virtual std::string version() const = 0;
  virtual CompileResult compile(const CompileRequest& request) = 0;
};

// A backend is made once and never destroyed, so that nothing calls a driver while the process
// exits.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual const std::vector<DeviceInfo>& devices() const = 0;
  virtual std::unique_ptr<Context> start(uint32_t ordinal) = 0;
  // Whether two different devices can copy to each other without the host.
  virtual bool arePeers(uint32_t /*ordinal*/, uint32_t /*other*/) const { return false; }
};

// What the environment asks for. TypeScript reads and checks the variables.
struct BackendOptions {
  std::string library;       // the driver to open, or empty for the usual one
  uint32_t deviceCount = 1;  // CPU only
  uint64_t memoryLimit = 0;  // CPU only: bytes for each device, or 0 for the host's memory
  uint64_t hostMemory = 0;   // what this process may use of the machine's memory
  bool isChecked = false;    // CPU only: OFFLOAD_CHECK is on
};

// These throw NoDevice, with the driver's name for the error or the loader's text.
std::unique_ptr<Backend> openCpuBackend(const BackendOptions& options);
std::unique_ptr<Backend> openCudaBackend(const BackendOptions& options);
std::unique_ptr<Backend> openHsaBackend(const BackendOptions& options);

// These need no device. They throw NoCompiler with the loader's text.
std::unique_ptr<Compiler> openNvrtc(const std::string& library);
std::unique_ptr<Compiler> openHiprtc(const std::string& library);

}  // namespace offload
