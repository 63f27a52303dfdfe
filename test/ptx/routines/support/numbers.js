// The formats of numbers, as the manual defines them. Bits are BigInts.

/** `edges` are as many as the square root of THREADS, so that each thread can have one pair. */
function integer(bits, isSigned) {
  const top = 1n << BigInt(bits - 1);
  const encode = (value) => BigInt.asUintN(bits, BigInt(value));
  return {
    bits,
    encode,
    decode: (value) => (isSigned ? BigInt.asIntN(bits, value) : value),
    canonical: (value) => value,
    // Two differ only in their high halves, and two only in their low halves.
    edges: [0n, 1n, 2n, top - 1n, top, top + 1n, -2n, -1n].map(encode),
  };
}

function roundToEven(value) {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 ? rounded - 1 : rounded;
}

function float(exponentBits, fractionBits, hasInfinity = true) {
  const bits = 1 + exponentBits + fractionBits;
  const least = 2 - 2 ** (exponentBits - 1);
  const sign = 1n << BigInt(bits - 1);
  const unit = 1n << BigInt(fractionBits);
  const infinity = sign - unit;

  function decode(value) {
    const magnitude = value & (sign - 1n);
    if (hasInfinity ? magnitude > infinity : magnitude === sign - 1n) return NaN;
    const exponent = Number(magnitude / unit);
    const fraction = Number(magnitude % unit) / Number(unit);
    const finite = exponent ? (1 + fraction) * 2 ** (least + exponent - 1) : fraction * 2 ** least;
    return (value & sign ? -1 : 1) * (hasInfinity && magnitude === infinity ? Infinity : finite);
  }

  function encode(value) {
    if (Number.isNaN(value)) return sign - 1n;
    const signBit = value < 0 || Object.is(value, -0) ? sign : 0n;
    const size = Math.abs(value);
    if (size === Infinity) return signBit | infinity;
    let exponent = Math.max(least, Math.floor(Math.log2(size)));
    if (exponent > least && 2 ** exponent > size) exponent--;
    const steps = BigInt(roundToEven((size / 2 ** exponent) * Number(unit)));
    const magnitude = BigInt(exponent - least) * unit + steps;
    return signBit | (hasInfinity && magnitude > infinity ? infinity : magnitude);
  }

  const tie = encode(2 ** (-1 - fractionBits));
  return {
    bits,
    encode,
    decode,
    canonical: (value) => (Number.isNaN(decode(value)) ? sign - 1n : value),
    flush: (value) => (value & infinity ? value : value & sign),
    // Minus zero, a subnormal, the least normal, an odd number and a tie for it, the most, and so on.
    edges: [sign, sign | 1n, unit, encode(1) + 1n, tie, infinity - 1n, sign | infinity, sign - 1n],
  };
}

export const FORMATS = {
  ...Object.fromEntries(
    [1, 4, 8, 16, 32, 64, 128].flatMap((bits) =>
      [...'bus'].map((kind) => [kind + bits, integer(bits, kind === 's')]),
    ),
  ),
  e4m3: float(4, 3, false),
  e5m2: float(5, 2),
  f16: float(5, 10),
  bf16: float(8, 7),
  tf32: float(8, 23),
  f32: float(8, 23),
  f64: float(11, 52),
};

/** The first element goes in the lowest bits. */
export const pack = (elements, bits) =>
  elements.reduceRight((packed, element) => (packed << BigInt(bits)) | element, 0n);

export const unpack = (packed, bits, length) =>
  Array.from({ length }, (_, i) => BigInt.asUintN(bits, packed >> BigInt(i * bits)));

/** Gives a function that gives the same whole numbers, each below its limit, on every run. */
export function seeded(seed) {
  return (limit) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * limit);
  };
}
