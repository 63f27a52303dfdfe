#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace offload::platform {

using Word = std::atomic<int32_t>;

// Sleeps while `word` holds `expected`. Both may return early, so callers loop.
void waitOn(Word& word, int32_t expected);
void waitOn(Word& word, int32_t expected, std::chrono::nanoseconds timeout);

void wakeOne(Word& word);
void wakeAll(Word& word);

}  // namespace offload::platform
