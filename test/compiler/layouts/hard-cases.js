import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { outline } from './support.js';

const EXPECTED = JSON.parse(readFileSync(new URL('hard-cases.json', import.meta.url), 'utf8'));

/** Every compiler must give the same names, layouts and reasons. */
export function expectHardCases(compile) {
  const file = new URL('hard-cases.cu', import.meta.url);
  const { manifest, uncacheable } = compile({ file }, ['generic<double>']);
  expect(outline(manifest)).toEqual(EXPECTED);
  expect(uncacheable).toBeUndefined();
}
