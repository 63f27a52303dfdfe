import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { outline } from './support.js';

const EXPECTED = JSON.parse(readFileSync(new URL('hard-cases.json', import.meta.url), 'utf8'));

/** A long has 32 bits, and a bit-field takes up the whole of its type. */
const ON_WINDOWS = {
  Gap: '12/4 { 0: char a; 8: char b; }',
  Scalars:
    '64/16 { 0: bool flag; 4: Colour colour; 8: geo::Side side; 12: int count; 16: unsigned short ticks; ' +
    '18: __half half; 20: __half2 halves; 32: float4 quad; 48: uchar3 pixel; 52: dim3 shape; }',
  long: undefined,
};

/** Every compiler must give the same names, layouts and reasons. */
export function expectHardCases(compile) {
  const file = new URL('hard-cases.cu', import.meta.url);
  const { manifest, uncacheable } = compile({ file }, ['generic<double>']);
  expect(outline(manifest)).toEqual({
    ...EXPECTED,
    ...(process.platform === 'win32' && ON_WINDOWS),
  });
  expect(uncacheable).toBeUndefined();
}
