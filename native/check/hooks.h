// The hooks of prelude/check-abi.h, for one OS thread.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "../prelude/check-abi.h"
#include "check/access-checker.h"
#include "check/launch-check.h"
#include "check/ordering.h"
#include "check/stack-probe.h"

namespace offload::check {

class Hooks : public offload_abi::check::Checker {
 public:
  Hooks(Common& common, unsigned threads);

  // Both throw std::bad_alloc, and the second what `runBlock` throws too.
  void declareDynamic(const DynamicShared& dynamic);
  void run(uint32_t block, const LaunchCheck::RunBlock& runBlock);

 private:
  using Access = offload_abi::check::Access;
  using Array = offload_abi::check::Array;
  using Word = offload_abi::Word;

  template <auto method, class... Arguments>
  static void guarded(Checker* checker, Arguments... arguments);

  void onDeclareShared(Word start, Word bytes, const Array* arrays, unsigned count);
  void onAccess(const Access* access);
  void onMakeRoom();
  void onAccessLocal(const Access* access, const Array* array);
  static void onArrive(Checker* checker, unsigned site, unsigned thread);
  void onPassBarrier();
  void onPassWarpBarrier(unsigned firstThread, unsigned lanes);
  void onFence(unsigned firstThread, unsigned lanes, offload_abi::check::Scope scope);
  void onRelease(unsigned firstThread, unsigned lanes, Word key);
  void onAcquire(unsigned firstThread, unsigned lanes, Word key);
  void onAllocated(Word address, Word bytes);

  void arriveAtNewPlace(unsigned site, unsigned thread);
  void accessRuns(const Access& access);
  void accessLane(const Access& access, unsigned lane);
  void beforeStrong(const Access& access, uintptr_t address, unsigned thread);
  void beforeRead();
  bool readsUnfinishedWrite(const Access& read) const;
  void catchUp();
  void finishWrite();
  void takeReads();
  void finishBlock();

  Ordering ordering_;
  AccessChecker accesses_;
  StackProbe stack_;
  std::array<Read, 512> reads_;
  // A write whose value must be read from memory, and how many reads are to come before that.
  Span unfinishedWrite_{};
  unsigned readsToWait_ = 0;
  // Where the latest plain read of a single address was.
  uintptr_t lastReadAddress_ = 0;
  uint32_t lastReadSite_ = 0;
  std::optional<Deed> firstArrival_;
  bool isOutOfMemory_ = false;
};

}  // namespace offload::check
