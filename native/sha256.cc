// SHA-256 as FIPS 180-4 defines it.
#include "sha256.h"

#include <algorithm>
#include <array>

namespace offload {
namespace {

using State = std::array<uint32_t, 8>;
constexpr size_t kBlockSize = 64;

constexpr State kInitialState = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
constexpr std::array<uint32_t, 64> kRoundConstants = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

uint32_t rotateRight(uint32_t value, int bits) { return (value >> bits) | (value << (32 - bits)); }

void absorb(State& state, const uint8_t* block) {
  std::array<uint32_t, 64> words{};
  for (size_t i = 0; i < kBlockSize; i++) words[i / 4] = (words[i / 4] << 8) | block[i];
  for (size_t i = 16; i < words.size(); i++) {
    const uint32_t far = words[i - 15];
    const uint32_t near = words[i - 2];
    words[i] = words[i - 16] + (rotateRight(far, 7) ^ rotateRight(far, 18) ^ (far >> 3)) +
               words[i - 7] + (rotateRight(near, 17) ^ rotateRight(near, 19) ^ (near >> 10));
  }
  State next = state;
  for (size_t i = 0; i < words.size(); i++) {
    const auto [a, b, c, d, e, f, g, h] = next;
    const uint32_t first = h + (rotateRight(e, 6) ^ rotateRight(e, 11) ^ rotateRight(e, 25)) +
                           ((e & f) ^ (~e & g)) + kRoundConstants[i] + words[i];
    const uint32_t second = (rotateRight(a, 2) ^ rotateRight(a, 13) ^ rotateRight(a, 22)) +
                            ((a & b) ^ (a & c) ^ (b & c));
    next = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); i++) state[i] += next[i];
}

}  // namespace

std::string sha256(const uint8_t* bytes, size_t size) {
  State state = kInitialState;
  const size_t rest = size % kBlockSize;
  for (size_t at = 0; at < size - rest; at += kBlockSize) absorb(state, bytes + at);

  // The last bytes, a one bit, zeros, and the length in bits.
  std::array<uint8_t, 2 * kBlockSize> tail{};
  const size_t tailSize = rest + 9 <= kBlockSize ? kBlockSize : 2 * kBlockSize;
  std::copy_n(bytes + (size - rest), rest, tail.begin());
  tail[rest] = 0x80;
  for (size_t i = 0; i < 8; i++) {
    tail[tailSize - 1 - i] = static_cast<uint8_t>((uint64_t{size} * 8) >> (8 * i));
  }
  for (size_t at = 0; at < tailSize; at += kBlockSize) absorb(state, &tail[at]);

  std::string digits;
  for (const uint32_t word : state) {
    for (int shift = 28; shift >= 0; shift -= 4) digits += "0123456789abcdef"[(word >> shift) & 15];
  }
  return digits;
}

}  // namespace offload
