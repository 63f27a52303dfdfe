#pragma once

#include <napi.h>

#include <chrono>
#include <map>
#include <memory>
#include <vector>

#include "binding/notifier.h"
#include "runtime/queue.h"
#include "runtime/threads.h"

namespace offload::binding {

// The queues and notifiers of one copy of the JavaScript package. A thread usually has one copy,
// but test runners load more. This is destroyed as the thread ends, while its ArrayBuffers still
// exist.
class ThreadState {
 public:
  struct OpenQueue {
    Queue* queue;
    std::shared_ptr<Notifier> notifier;
  };

  static ThreadState& attach(Napi::Env env, const Napi::Function& onCollected);
  static void detach(const Napi::Value& id);
  static ThreadState& of(const Napi::Value& id);

  explicit ThreadState(std::shared_ptr<Notifier> collected) : collected_(std::move(collected)) {}
  ~ThreadState();
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;

  threads::Id id() const { return id_; }
  // Tells JavaScript that a pinned or managed array has been collected.
  const std::shared_ptr<Notifier>& collected() const { return collected_; }
  // The open queues, by the heap index of their rings.
  std::map<heap::Index, OpenQueue>& queues() { return queues_; }

 private:
  std::vector<Ring*> rings() const;
  void dropUnseenWork();
  bool waitForTransfers(std::chrono::milliseconds timeout);

  threads::Id id_ = threads::add();
  std::shared_ptr<Notifier> collected_;
  std::map<heap::Index, OpenQueue> queues_;
};

}  // namespace offload::binding
