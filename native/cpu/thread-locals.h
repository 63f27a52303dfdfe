// Holds the thread-local variables of a module for macOS or Windows. Their own loaders would keep
// such a module for ever, or run out of keys after some hundreds, so it is built with emulated
// ones. lib/compiler/cpu/assembly/thread-locals.ts lays them out.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "platform/library.h"
#include "platform/pages.h"

namespace offload::cpu {

class ThreadLocals {
 public:
  // It does nothing for a module that has the system's own thread-local variables.
  explicit ThreadLocals(const platform::Library& module);

  bool areEmulated() const { return table_ != nullptr; }

  // Gives this thread a copy of the variables while it runs the module's code. As with shared
  // memory on a GPU, a copy may hold what an earlier block left there.
  class Loan {
   public:
    // Throws OutOfMemory.
    explicit Loan(ThreadLocals& lender) : lender_(lender) {
      if (lender.areEmulated()) copy_ = lender.take();
    }
    ~Loan() {
      if (copy_) lender_.put(std::move(copy_));
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;

   private:
    ThreadLocals& lender_;
    std::unique_ptr<platform::GuardedPages> copy_;
  };

 private:
  struct Table;

  std::unique_ptr<platform::GuardedPages> take();
  void put(std::unique_ptr<platform::GuardedPages> copy) noexcept;

  Table* table_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<platform::GuardedPages>> idle_;
  size_t copies_ = 0;
};

}  // namespace offload::cpu
