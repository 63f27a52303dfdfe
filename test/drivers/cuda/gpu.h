// The two GPUs, the objects that belong to them, and the frame around every driver call.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "cuda/monitor.h"
#include "host-image.h"

namespace stand_in {

constexpr unsigned kDefaultSharedBytes = 48 << 10;
constexpr unsigned kMaxSharedBytes = 99 << 10;
uint64_t totalMemory();

struct Gpu {
  int ordinal;
  unsigned sm;
  int retained = 0;
  Result fault = kSuccess;  // sticky
  uint64_t usedMemory = 0;
  uint64_t memoryLimit = totalMemory();
  bool isLocked = false;  // by a call that holds up every other in this context
  bool reachesPeer = false;
};

std::array<Gpu, 2>& gpus();
bool isSticky(Result result);
int fromEnvironment(const char* name, int fallback);

// A stream, an event, a module, a function, a graph, an executable or a block of memory.
struct Object {
  Object(const char* kind, Gpu& gpu) : kind(kind), gpu(gpu) {}
  virtual ~Object() = default;
  const char* const kind;
  Gpu& gpu;
  bool alive = true;
  int executables = 0;  // how many that exist use it

  // Records a violation if an executable uses it.
  void destroy();
};

// The live objects by handle. Memory goes by its address; other handles are never reused.
constexpr uintptr_t kFirstHandle = uintptr_t{1} << 62;  // above every address
using Objects = std::map<uintptr_t, std::shared_ptr<Object>>;

// A driver call in progress.
struct Call {
  Lock& lock;
  Gpu& gpu;  // whose context is current

  template <class Handle>
  void add(Handle* handle, std::shared_ptr<Object> object) const {
    *handle = reinterpret_cast<Handle>(addObject(std::move(object)));
  }
  // Refuses a dead handle, and one from another context.
  template <class T>
  std::shared_ptr<T> find(const void* handle) const {
    return std::static_pointer_cast<T>(findObject(handle, T::kKind));
  }
  template <class T>
  std::shared_ptr<T> remove(const void* handle) const {
    auto object = find<T>(handle);
    object->destroy();
    lasting<Objects>().erase(reinterpret_cast<uintptr_t>(handle));
    return object;
  }

 private:
  static uintptr_t addObject(std::shared_ptr<Object> object);
  std::shared_ptr<Object> findObject(const void* handle, const std::string& kind) const;
};

// Holds up every other call in the context for as long as it exists.
class ContextLock {
 public:
  explicit ContextLock(const Call& call);
  ~ContextLock();
  ContextLock(const ContextLock&) = delete;
  ContextLock& operator=(const ContextLock&) = delete;

 private:
  Gpu& gpu_;
};

using Body = std::function<void(const Call&)>;

// A call that needs a current context, and fails once its GPU has faulted.
Result inContext(const char* name, const Body& body);
// A call that frees something. After a fault it does so, and still fails.
Result cleaningUp(const char* name, const Body& body);
Result withoutContext(const Step& step, const std::function<void()>& body);

// This thread's contexts, the current one last.
std::vector<Gpu*>& contextStack();

}  // namespace stand_in
