import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bytesOfClass, SIZE_CLASSES, sizeClassOf } from '../../dist/memory/size-classes.js';

test('each class ends where the next begins', () => {
  for (let sizeClass = 0; sizeClass < SIZE_CLASSES; sizeClass++) {
    expect(sizeClassOf(bytesOfClass(sizeClass))).toBe(sizeClass);
    expect(sizeClassOf(bytesOfClass(sizeClass) + 1)).toBe(sizeClass + 1);
  }
});

test('a block above 1 KiB wastes at most a quarter', () => {
  const sizes = fc
    .integer({ min: 11, max: 47 })
    .chain((bits) => fc.integer({ min: 1025, max: 2 ** bits }));
  const property = fc.property(sizes, (bytes) => {
    const block = bytesOfClass(sizeClassOf(bytes));
    expect(block).toBeGreaterThanOrEqual(bytes);
    expect(block - bytes).toBeLessThanOrEqual(block / 4);
  });
  fc.assert(property, { seed: 1, numRuns: 2000, examples: [[1025]] });
});
