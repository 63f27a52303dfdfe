// Turns a JavaScript value into a C++ scalar, and back. A value that an integer cannot hold is refused.
import type { ScalarType } from '../images/image.js';

interface Encoder {
  /** What the value must be, as an error message says it. */
  readonly expected: string;
  /** Returns false, and writes nothing, if the value is refused. */
  readonly write: (target: DataView, offset: number, value: unknown) => boolean;
}

export interface ScalarCodec extends Encoder {
  readonly size: number;
  read(source: DataView, offset: number): number | bigint | boolean;
}

type Store<T> = (target: DataView, offset: number, value: T) => void;

function smallInteger(least: number, most: number, store: Store<number>): Encoder {
  return {
    expected: `a whole number from ${least} to ${most}`,
    write(target, offset, value): boolean {
      const number = typeof value === 'bigint' ? Number(value) : value;
      if (typeof number !== 'number' || !Number.isInteger(number)) return false;
      if (number < least || number > most) return false;
      store(target, offset, number);
      return true;
    },
  };
}

function largeInteger(least: bigint, most: bigint): Encoder {
  const isSigned = least < 0n;
  return {
    expected: `a whole number from ${String(least)} to ${String(most)}, as a bigint past 2 ** 53`,
    write(target, offset, value): boolean {
      if (typeof value === 'bigint') {
        if (value < least || value > most) return false;
        target.setBigUint64(offset, value, true);
        return true;
      }
      if (typeof value !== 'number' || !Number.isSafeInteger(value)) return false;
      if (value < 0 && !isSigned) return false;
      target.setUint32(offset, value >>> 0, true);
      target.setInt32(offset + 4, Math.floor(value / 2 ** 32), true);
      return true;
    },
  };
}

function float(store: Store<number>): Encoder {
  return {
    expected: 'a number',
    write(target, offset, value): boolean {
      if (typeof value !== 'number') return false;
      store(target, offset, value);
      return true;
    },
  };
}

function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 === 1 ? rounded - 1 : rounded;
}

/** The bits of the nearest 16-bit float that has so many fraction bits. */
function toShortFloat(value: number, fractionBits: number): number {
  const infinity = 0x7fff & -(1 << fractionBits);
  if (Number.isNaN(value)) return 0x7fff;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  const leastExponent = 2 - 2 ** (14 - fractionBits);
  let exponent = leastExponent;
  while (magnitude >= 2 ** (exponent + 1) && exponent < 128) exponent++;
  // The leading 1, and any carry from rounding, add to the exponent field.
  const significand = roundToEven(magnitude / 2 ** (exponent - fractionBits));
  return sign | Math.min(infinity, ((exponent - leastExponent) << fractionBits) + significand);
}

function fromShortFloat(bits: number, fractionBits: number): number {
  const infinity = 0x7fff & -(1 << fractionBits);
  const sign = bits & 0x8000 ? -1 : 1;
  const magnitude = bits & 0x7fff;
  if (magnitude >= infinity) return magnitude === infinity ? sign * Infinity : NaN;
  // A subnormal has the scale of the least exponent, and no leading 1.
  const steps = Math.max(0, (magnitude >> fractionBits) - 1);
  const leastExponent = 2 - 2 ** (14 - fractionBits);
  return sign * (magnitude - (steps << fractionBits)) * 2 ** (leastExponent + steps - fractionBits);
}

const store8: Store<number> = (target, offset, value) => {
  target.setInt8(offset, value);
};
const store16: Store<number> = (target, offset, value) => {
  target.setInt16(offset, value, true);
};
const store32: Store<number> = (target, offset, value) => {
  target.setInt32(offset, value, true);
};

const BOOL: Encoder = {
  expected: 'true or false',
  write(target, offset, value): boolean {
    if (typeof value !== 'boolean' && value !== 0 && value !== 1) return false;
    target.setUint8(offset, Number(value));
    return true;
  },
};

function codec(size: number, encoder: Encoder, read: ScalarCodec['read']): ScalarCodec {
  return { ...encoder, size, read };
}

function shortFloat(fractionBits: number): ScalarCodec {
  const encoder = float((target, offset, value) => {
    store16(target, offset, toShortFloat(value, fractionBits));
  });
  return codec(2, encoder, (data, at) => fromShortFloat(data.getUint16(at, true), fractionBits));
}

const FLOAT32 = float((target, offset, value) => {
  target.setFloat32(offset, value, true);
});
const FLOAT64 = float((target, offset, value) => {
  target.setFloat64(offset, value, true);
});
const INT32 = smallInteger(-(2 ** 31), 2 ** 31 - 1, store32);
const INT64 = largeInteger(-(2n ** 63n), 2n ** 63n - 1n);

export const SCALARS: Readonly<Record<ScalarType, ScalarCodec>> = {
  bool: codec(1, BOOL, (data, at) => data.getUint8(at) !== 0),
  // A plain char is signed on x64 and unsigned on arm64.
  char: codec(1, smallInteger(-128, 255, store8), (data, at) => data.getInt8(at)),
  int8: codec(1, smallInteger(-128, 127, store8), (data, at) => data.getInt8(at)),
  uint8: codec(1, smallInteger(0, 255, store8), (data, at) => data.getUint8(at)),
  int16: codec(2, smallInteger(-32768, 32767, store16), (data, at) => data.getInt16(at, true)),
  uint16: codec(2, smallInteger(0, 65535, store16), (data, at) => data.getUint16(at, true)),
  int32: codec(4, INT32, (data, at) => data.getInt32(at, true)),
  uint32: codec(4, smallInteger(0, 2 ** 32 - 1, store32), (data, at) => data.getUint32(at, true)),
  int64: codec(8, INT64, (data, at) => data.getBigInt64(at, true)),
  uint64: codec(8, largeInteger(0n, 2n ** 64n - 1n), (data, at) => data.getBigUint64(at, true)),
  float16: shortFloat(10),
  bfloat16: shortFloat(7),
  float32: codec(4, FLOAT32, (data, at) => data.getFloat32(at, true)),
  float64: codec(8, FLOAT64, (data, at) => data.getFloat64(at, true)),
};
