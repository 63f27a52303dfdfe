// Describes the elements of each typed array. For every type:
//
// - `Stored` is what lies in memory, and `Value` is what an expression sees.
// - `load` turns the first into the second, and `store` converts any number as JavaScript would.
// - `Bits` is the unsigned integer of the same size. `rank` maps it to another, whose order is that
//   of TypedArray.prototype.sort.
#pragma once

using Index = long long;

template <class To, class From>
__device__ inline To bitCast(From from) {
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

// The low 64 bits of a number's whole part.
template <class Whole>
__device__ inline unsigned long long lowBits(Whole value) {
  return value;
}

// C++ leaves a cast undefined if the value is out of range, and devices do differ. So this first
// takes away the nearest multiple of 2^64, which is exact. An infinity becomes a NaN, and then 0.
__device__ inline unsigned long long lowBits(double value) {
  const double rest = value - 0x1p64 * rint(value * 0x1p-64);
  return (long long)(rest < 0x1p63 ? rest : rest == rest ? -0x1p63 : 0);
}

__device__ inline unsigned long long lowBits(float value) { return lowBits(double(value)); }

template <class T, class Unsigned>
struct Integer {
  using Stored = T;
  using Value = T;
  using Bits = Unsigned;

  __device__ static Value load(Stored stored) { return stored; }

  template <class Number>
  __device__ static Stored store(Number value) {
    return Stored(lowBits(value));
  }

  // Flipping the sign bit puts the negative numbers first.
  __device__ static Bits rank(Bits bits) {
    return T(-1) < 0 ? Bits(bits ^ Bits(1) << (8 * sizeof(T) - 1)) : bits;
  }
};

using Int8 = Integer<signed char, unsigned char>;
using Uint8 = Integer<unsigned char, unsigned char>;
using Int16 = Integer<short, unsigned short>;
using Uint16 = Integer<unsigned short, unsigned short>;
using Int32 = Integer<int, unsigned>;
using Uint32 = Integer<unsigned, unsigned>;
using BigInt64 = Integer<long long, unsigned long long>;
using BigUint64 = Integer<unsigned long long, unsigned long long>;

__device__ inline float nearestWhole(float value) { return rintf(value); }
__device__ inline double nearestWhole(double value) { return rint(value); }
template <class Whole>
__device__ inline Whole nearestWhole(Whole value) {
  return value;
}

struct Uint8Clamped : Uint8 {
  // A NaN fails both tests, and becomes 0.
  template <class Number>
  __device__ static Stored store(Number value) {
    return Stored(nearestWhole(value > 255 ? Number(255) : value > 0 ? value : Number(0)));
  }
};

template <class T, class Unsigned, Unsigned kInfinity>
struct Floating {
  using Stored = T;
  using Value = T;
  using Bits = Unsigned;

  __device__ static Value load(Stored stored) { return stored; }

  template <class Number>
  __device__ static Stored store(Number value) {
    return Stored(value);
  }

  // A float is a sign and a magnitude, so the negative ones must be reversed. All NaNs come last.
  __device__ static Bits rank(Bits bits) {
    constexpr Bits kAll = Bits(-1), kSign = kAll - kAll / 2;
    const Bits ordered = bits ^ (bits & kSign ? kAll : kSign);
    return Bits(bits & ~kSign) > kInfinity ? kAll : ordered;
  }
};

using Float32 = Floating<float, unsigned, 0x7f800000>;
using Float64 = Floating<double, unsigned long long, 0x7ff0000000000000>;

// It converts by arithmetic, since __half needs a header of the toolkit.
struct Float16 : Floating<unsigned short, unsigned short, 0x7c00> {
  using Value = float;

  __device__ static Value load(Stored stored) {
    const unsigned magnitude = stored & 0x7fff;
    // The exponent's bias goes from 15 to 127. An infinity or a NaN keeps an exponent of all ones.
    const unsigned widened = (magnitude << 13) + ((magnitude < 0x7c00 ? 112 : 224) << 23);
    const float value = magnitude < 0x400 ? int(magnitude) * 0x1p-24f : bitCast<float>(widened);
    return stored & 0x8000 ? -value : value;
  }

  template <class Number>
  __device__ static Stored store(Number number) {
    const unsigned long long bits = bitCast<unsigned long long>(double(number));
    const double magnitude = fabs(double(number));
    const int sign = int(bits >> 48) & 0x8000;
    if (!(magnitude < 65520)) return magnitude == magnitude ? sign | 0x7c00 : 0x7e00;
    const int exponent = magnitude < 0x1p-14 ? -14 : (int(bits >> 52) & 0x7ff) - 1023;
    const double scale = bitCast<double>((unsigned long long)(1023 + 10 - exponent) << 52);
    // The leading 1, and any carry from rounding, add to the exponent field.
    return sign | (((exponent + 14) << 10) + int(rint(magnitude * scale)));
  }
};
