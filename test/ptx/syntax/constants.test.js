import { describe, expect, it } from 'vitest';
import { expectInvalid, inKernel, parseOperands } from './support.js';

const TOP = 2n ** 63n;

describe('an integer constant', () => {
  it.each([
    ['42', 42n],
    ['0', 0n],
    ['0x1F', 31n],
    ['0XfU', 15n],
    ['017', 15n],
    ['0b101', 5n],
    ['0x1e+1', 31n],
    ['WARP_SZ', 32n],
    ['-9223372036854775808', TOP],
    ['18446744073709551615', 2n * TOP - 1n],
    ['1 + 2 * 3', 7n],
    ['(1 + 2) * 3', 9n],
    ['10 - 3 - 2', 5n],
    ['1 << 2 + 1', 8n],
    ['1 | 6 ^ 3 & 2', 5n],
    ['1 < 2 == 1', 1n],
    ['2 <= 1 || 3 >= 3 && 1 != 2', 1n],
    ['!5 + !0', 1n],
    ['0 ? 1 : 0 ? 2 : 3', 3n],
    ['1 ? WARP_SZ : 0', 32n],
    ['0x7fffffffffffffff + 1', -TOP],
    ['-7 / 2', -3n],
    ['-2 / 2U', TOP - 1n],
    ['-1 % 10', 5n],
    ['-2 >> 1', -1n],
    ['-2U >> 1', TOP - 1n],
    ['~0 >> 1', TOP - 1n],
    ['(-1 & -1) >> 1', -1n],
    ['(.u64)-1 >> 1', TOP - 1n],
    ['(.s64)0xffffffffffffffff >> 1', -1n],
    ['1 << 65', 2n],
    ['-1 < 1', 1n],
    ['-1 < 1U', 0n],
    ['1.5 > 1.25', 1n],
  ])('%s is %s', (text, value) => {
    expect(parseOperands(text)).toEqual([{ kind: 'integer', value }]);
  });
});

describe('a floating-point constant', () => {
  it.each([
    ['0f3F800000', 0x3f800000n, 32],
    ['0F7f800001', 0x7f800001n, 32],
    ['0d7FF0000000000001', 0x7ff0000000000001n, 64],
    ['-0D3ff0000000000000', 0xbff0000000000000n, 64],
    ['-0.0', TOP, 64],
    ['.5', 0x3fe0000000000000n, 64],
    ['2.', 0x4000000000000000n, 64],
    ['25e-2', 0x3fd0000000000000n, 64],
    ['1.0 / 4.0 + 0.25 * 3.0', 0x3ff0000000000000n, 64],
  ])('%s has its exact bits', (text, bits, width) => {
    expect(parseOperands(text)).toEqual([{ kind: 'float', bits, width }]);
  });
});

describe('a damaged constant', () => {
  it.each([
    ['08', 'is not a number'],
    ['0x', 'is not a number'],
    ['12ab', 'is not a number'],
    ['0f3F8000', 'is not a number'],
    ['0d3FF00000', 'is not a number'],
    ['1e999', 'is not a number'],
    ['18446744073709551616', 'more than 64 bits'],
    ['1 / 0', 'divided by zero'],
    ['1 % (2 - 2)', 'divided by zero'],
    ['1.0 / -0.0', 'divided by zero'],
    ['1 + 1.0', 'the operator +'],
    ['1.0 & 1.0', 'the operator &'],
    ['-0f3F800000', 'the operator -'],
    ['~1.0', 'the operator ~'],
    ['1.0 ? 1 : 2', 'the operator ?'],
    ['(.f64)1', 'expected a value'],
    ['1 +', 'expected a value'],
    ['(1', 'expected ")"'],
  ])('%s is refused', (text, problem) => {
    expectInvalid(inKernel(`\nop ${text};`), problem, 2);
  });
});
