import { expect, test } from 'vitest';
import { SCALARS } from '../../dist/memory/scalars.js';

function bitsOf(scalar, value) {
  const data = new DataView(new ArrayBuffer(8));
  return SCALARS[scalar].write(data, 0, value) ? data.getBigUint64(0, true) : undefined;
}

test.each([
  ['float16', 1, 0x3c00n],
  ['float16', -0, 0x8000n],
  ['float16', 65504, 0x7bffn],
  ['float16', 65520, 0x7c00n],
  ['float16', -Infinity, 0xfc00n],
  ['float16', 2 ** -24, 1n],
  ['float16', 2 ** -25, 0n],
  ['float16', 1 + 2 ** -11, 0x3c00n],
  ['float16', 1 + 3 * 2 ** -11, 0x3c02n],
  ['bfloat16', 1, 0x3f80n],
  ['bfloat16', 3.14159, 0x4049n],
  ['bfloat16', 1e39, 0x7f80n],
  ['int64', -2, 2n ** 64n - 2n],
  ['int64', 2 ** 53 - 1, 2n ** 53n - 1n],
  ['int64', 2 ** 53, undefined],
  ['uint64', -1n, undefined],
  ['uint8', 256, undefined],
  ['bool', 2, undefined],
  ['float32', 1n, undefined],
])('%s of %s', (scalar, value, bits) => {
  expect(bitsOf(scalar, value)).toBe(bits);
});
