#include "runtime/poison.h"

#include <atomic>

namespace offload {
namespace {

// A poison word shares its cache line with words that JavaScript changes on every call. Until
// something has failed, every poison word is zero, so queue threads avoid touching them.
std::atomic<bool> anyPoison{false};

}  // namespace

failures::Id poisonOf(PoisonWord poisonWord) {
  return poisonWord != 0 && anyPoison ? heap::word(poisonWord).load(std::memory_order_relaxed) : 0;
}

void setPoison(PoisonWord poisonWord, failures::Id failure) {
  if (failure != 0) anyPoison = true;
  // Storing only a change leaves that cache line with JavaScript.
  if (poisonWord != 0 && poisonOf(poisonWord) != failure)
    heap::word(poisonWord).store(failure, std::memory_order_relaxed);
}

}  // namespace offload
