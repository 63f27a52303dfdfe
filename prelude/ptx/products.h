// mma and wmma.mma. The operands are the tiles of A, B and C, and the results are those of D. A has
// kM by kK tiles, and B, which is transposed, has kN by kK. Each matrix's are in row-major order.
#pragma once

#include "rounding.h"
#include "tile-formats.h"
#include "tiles.h"

namespace products {

using tiles::needWholeWarp, tiles::transpose;

// Gives each lane the value of one lane of its own quad.
template <int kLane, class V, int... kAt>
OFFLOAD_INLINE V fromQuad(V values, Indices<kAt...>) {
  return permute<kAt / 4 * 4 + kLane...>(values, values);
}

// With `permute`, g++ would widen the quad through memory, and stall.
template <class Quad, int... kAt>
OFFLOAD_INLINE auto inEveryQuad(Quad quad, Indices<kAt...>) {
  return Vector<ElementOf<Quad>, kWidth>{quad[kAt % 4]...};
}

// Some of a register's lanes, as many as fill one of the processor's vectors.
OFFLOAD_INLINE const vu32& partOf(const Lanes* lanes, int part) {
  return reinterpret_cast<const vu32*>(lanes)[part];
}

constexpr int kParts = 32 / kWidth;

// One element from each run of a tile of B, as the lanes of D need them: `[side][lane]` is what
// that lane of a quad of A is multiplied by, for the first or second element of each lane's run of
// D.
template <class B>
OFFLOAD_INLINE void spread(const Lanes* tile, int element, typename B::Values (&spread)[2][4]) {
  using Quad = Vector<ElementOf<typename B::Values>, 4>;
  typename B::Values values[kParts];
#pragma GCC unroll 16
  for (int part = 0; part < kParts; ++part) {
    values[part] = B::element(partOf(tile, part), element);
  }
  const Quad* rows = reinterpret_cast<const Quad*>(values);
#pragma GCC unroll 16
  for (int side = 0; side < 2; ++side) {
    Quad square[] = {rows[side], rows[2 + side], rows[4 + side], rows[6 + side]};
    transpose(square);
#pragma GCC unroll 16
    for (int lane = 0; lane < 4; ++lane) {
      spread[side][lane] = inEveryQuad(square[lane], IndicesTo<kWidth>{});
    }
  }
}

// Products of floats are exact here, short of overflow and underflow. They are summed in f32, and C
// is added last. A GPU's order and rounding are its own.
template <class A, class B, class C, class D, int kM, int kN, int kK>
OFFLOAD_OUTLINE void multiply(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  using V = typename A::Values;
  constexpr int kSteps = kK * A::kRun;
  constexpr IndicesTo<kWidth> kEach;
  needWholeWarp(work, lanes);
  const Lanes *a = operands, *b = a + kM * kK, *c = b + kN * kK;

  for (int n = 0; n < kN; ++n) {
    V factors[kSteps][2][4];
    for (int k = 0; k < kK; ++k) {
#pragma GCC unroll 16
      for (int element = 0; element < B::kRun; ++element) {
        spread<B>(b + n * kK + k, element, factors[k * B::kRun + element]);
      }
    }
    for (int m = 0; m < kM; ++m) {
      for (int part = 0; part < kParts; ++part) {
        V sums[2] = {};
#pragma GCC unroll 16
        for (int step = 0; step < kSteps; ++step) {
          const V x = A::element(partOf(a + m * kK + step / A::kRun, part), step % A::kRun);
#pragma GCC unroll 16
          for (int side = 0; side < 2; ++side) {
            const V* y = factors[step][side];
            sums[side] += (fromQuad<0>(x, kEach) * y[0] + fromQuad<1>(x, kEach) * y[1]) +
                          (fromQuad<2>(x, kEach) * y[2] + fromQuad<3>(x, kEach) * y[3]);
          }
        }
        const int tile = m * kN + n;
        vu32 words[2];
#pragma GCC unroll 16
        for (int side = 0; side < 2; ++side) {
          const Lanes* addend = c + (2 * tile + side) / C::kRun;
          words[side] = D::sum(sums[side], C::element(partOf(addend, part), side % C::kRun));
        }
        if constexpr (D::kRun == 2) words[0] |= words[1] << 16;
#pragma GCC unroll 16
        for (int i = 0; i < 2 / D::kRun; ++i) {
          reinterpret_cast<vu32*>(results + 2 * tile / D::kRun + i)[part] = words[i];
        }
      }
    }
  }
}

// For f64, each step is a fused multiply-add.
template <Rounding kRounding>
struct Fused {
  using Word = u64;
  static f64 fused(f64 a, f64 b, f64 c) {
    if constexpr (kRounding == kNearest) {
      return multiplyAdd(a, b, c);
    } else {
      return multiplyAddRounded<kRounding>(a, b, c);
    }
  }
  static u64 step(u64 a, u64 b, u64 sum) {
    return as<u64>(fused(as<f64>(a), as<f64>(b), as<f64>(sum)));
  }
};

// For single bits, each step does a whole register of them.
template <bool kIsXor>
struct BitCount {
  using Word = u32;
  static u32 step(u32 a, u32 b, u32 sum) {
    return sum + __builtin_popcount(kIsXor ? a ^ b : a & b);
  }
};

// For the types whose registers need no unpacking. The sum starts at C, and goes along k.
template <class Arithmetic, int kM, int kN, int kK>
OFFLOAD_OUTLINE void multiplyWords(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  using Word = typename Arithmetic::Word;
  needWholeWarp(work, lanes);
  const Lanes *a = operands, *b = a + kM * kK, *c = b + kN * kK;
  for (int index = 0; index < 2 * kM * kN; ++index) {
    const int m = index / 2 / kN, n = index / 2 % kN;
    for (int lane = 0; lane < 32; ++lane) {
      const int row = lane / 4, column = lane % 4 * 2 + index % 2;
      Word sum = readLane<Word>(c + index, lane);
      for (int k = 0; k < 4 * kK; ++k) {
        sum = Arithmetic::step(readLane<Word>(a + m * kK + k / 4, 4 * row + k % 4),
                               readLane<Word>(b + n * kK + k / 4, 4 * column + k % 4), sum);
      }
      writeLane(results + index, lane, sum);
    }
  }
}

// m8n8k4 for halves has no tiles. Each quad of the first half of the warp, with the quad 16 lanes
// on, does a product of its own. This is where element `i` of a lane lies in its product's matrix.
struct Place {
  int row, column;
};

// B is transposed here too. A lane's elements lie either along k, or across it.
template <bool kIsAlongK>
constexpr Place placeInFactor(int lane, int i) {
  return kIsAlongK ? Place{lane % 4 + lane / 16 * 4, i} : Place{i + lane / 16 * 4, lane % 4};
}

template <class Format>
constexpr Place placeInSum(int lane, int i) {
  if (Format::kRun == 2) return placeInFactor<true>(lane, i);
  return {(lane & 1) + (i & 2) + lane / 16 * 4, (i & 4) + (lane & 2) + (i & 1)};
}

template <class Format, Place (*kPlaceOf)(int, int), int kColumns>
OFFLOAD_INLINE void unpackFour(const Lanes* fragment, f32 (&matrices)[4][8][kColumns]) {
  for (int i = 0; i < kColumns; ++i) {
    vf32 values[kParts];
    for (int part = 0; part < kParts; ++part) {
      values[part] = Format::element(partOf(fragment + i / Format::kRun, part), i % Format::kRun);
    }
    for (int lane = 0; lane < 32; ++lane) {
      const auto [row, column] = kPlaceOf(lane, i);
      matrices[lane / 4 % 4][row][column] = values[lane / kWidth][lane % kWidth];
    }
  }
}

template <class C, class D, bool kIsAAlongK, bool kIsBAlongK>
OFFLOAD_OUTLINE void multiplyFour(Work* work, u32 lanes, const Lanes* operands, Lanes* results) {
  needWholeWarp(work, lanes);
  f32 a[4][8][4], b[4][8][4], c[4][8][8];
  unpackFour<Packed<F16>, placeInFactor<kIsAAlongK>>(operands, a);
  unpackFour<Packed<F16>, placeInFactor<kIsBAlongK>>(operands + 2, b);
  unpackFour<C, placeInSum<C>>(operands + 4, c);
  for (int lane = 0; lane < 32; ++lane) {
    const int product = lane / 4 % 4;
    for (int i = 0; i < 8; ++i) {
      const auto [row, column] = placeInSum<D>(lane, i);
      f32 sum = 0;
      for (int k = 0; k < 4; ++k) sum += a[product][row][k] * b[product][column][k];
      const u32 bits = D::sum(sum, c[product][row][column]);
      u32& word = results[i / D::kRun].narrow[lane];
      word = i % D::kRun ? word | bits << 16 : bits;
    }
  }
}

}  // namespace products
