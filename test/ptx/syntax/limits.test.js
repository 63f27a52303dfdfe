// At these sizes, a cost that grew faster than the text would outlast the tests' time limit.
import { describe, expect, it } from 'vitest';
import { expectInvalid, inKernel, parseBody, parseModule, parseOperands } from './support.js';

const MANY = 100_000;

describe('large PTX', () => {
  it('pays only for the registers that it uses', () => {
    const [last] = parseOperands('t4294967294', '.reg .b16 t<4294967295>;');
    expect(last).toEqual({ kind: 'register', name: 't4294967294', bits: 16, type: 'b16' });
  });

  it('pays only for the initial values that it gives', () => {
    const [huge] = parseModule('.global .u8 huge[1000000][1000000] = {{1}};').variables;
    expect([huge.bytes, huge.initial.length]).toEqual([1e12, 1]);
  });

  it('may have long names, comments and sums', () => {
    const name = `a${'1'.repeat(10 * MANY)}b`;
    const [register, sum] = parseOperands(
      `${name} /*${'*'.repeat(10 * MANY)}*/, 0${'+1'.repeat(MANY)}`,
      `.reg .b32 ${name};`,
    );
    expect([register.name.length, sum.value]).toEqual([name.length, BigInt(MANY)]);
  });

  it('may have many labels that are used before they are defined', () => {
    const names = Array.from({ length: MANY / 4 }, (_, index) => `L${index}`);
    const body = parseBody(`{ bra ${names.join('; bra ')}; } ${names.join(': ')}:`);
    expect(body[names.length - 1].operands[0]).toBe(body.at(-1));
  });

  it.each([
    ['braces', inKernel('{'.repeat(MANY) + '}'.repeat(MANY)), 'more than 256 deep'],
    ['parentheses', inKernel(`op ${'('.repeat(MANY)}1;`), 'more than 256 deep'],
    ['signs', inKernel(`op ${'-'.repeat(MANY)}1;`), 'more than 256 deep'],
    ['conditions', inKernel(`op ${'1?1:'.repeat(MANY)}1;`), 'more than 256 deep'],
    ['dimensions', `.global .u8 x${'[1]'.repeat(MANY)};`, 'more than 256 dimensions'],
    ['digits', inKernel(`op ${'9'.repeat(10 * MANY)}x;`), 'more than 1024 digits'],
    ['registers', inKernel('.reg .b32 t<4294967296>;'), 'at most 4294967295'],
    ['bytes', '.global .u64 x[1000000][1000000];', 'is over 1099511627776 bytes'],
    ['targets', inKernel('T: .branchtargets L<1000000000>;'), 'at most 256'],
  ])('is refused with too many %s', (_, text, problem) => {
    expectInvalid(text, problem);
  });
});
