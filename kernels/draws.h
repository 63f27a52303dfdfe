// Turns the words of one Philox counter into elements. It needs Element and kIsNormal.
#pragma once

#include <gpu-offload/philox.h>

#include "elements.h"

using Stored = Element::Stored;

// Uniform elements take as many bits as they have. A normal one takes at least a word.
constexpr int kPerCounter = kIsNormal && sizeof(Stored) < 4 ? 4 : 16 / sizeof(Stored);

// An integer is the stream's next bytes.
template <class Type>
__device__ inline typename Type::Stored uniform(Type, const unsigned* words, int at) {
  constexpr int kSize = sizeof(typename Type::Stored);
  if constexpr (kSize == 8) {
    return (unsigned long long)words[2 * at + 1] << 32 | words[2 * at];
  } else {
    return typename Type::Stored(words[at * kSize / 4] >> (at * kSize % 4 * 8));
  }
}

__device__ inline unsigned short uniform(Float16, const unsigned* words, int at) {
  return Float16::store((uniform(Uint16{}, words, at) >> 5) * 0x1p-11f);
}

__device__ inline float uniform(Float32, const unsigned* words, int at) {
  return offload::uniformFloat(words[at]);
}

__device__ inline double uniform(Float64, const unsigned* words, int at) {
  return offload::uniformDouble(words[2 * at], words[2 * at + 1]);
}

template <class Real>
__device__ inline void drawNormals(const unsigned* words, Stored* drawn) {
#pragma unroll
  for (int at = 0; at < kPerCounter; at += 2) {
    const auto pair =
        offload::normalPair(uniform(Real{}, words, at), uniform(Real{}, words, at + 1));
    drawn[at] = Element::store(pair.first);
    drawn[at + 1] = Element::store(pair.second);
  }
}

// Writes kPerCounter elements.
template <bool isNormal = kIsNormal>
__device__ inline void draw(unsigned long long seed, Index counter, Stored* drawn) {
  const offload::PhiloxWords words = offload::philox(seed, counter);
  if constexpr (!isNormal) {
#pragma unroll
    for (int at = 0; at < kPerCounter; at++) drawn[at] = uniform(Element{}, words.word, at);
  } else if constexpr (sizeof(Stored) == 8) {
    drawNormals<Float64>(words.word, drawn);
  } else {
    drawNormals<Float32>(words.word, drawn);
  }
}
