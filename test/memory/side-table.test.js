import { expect, test } from 'vitest';
import { createSideTable } from '../../dist/memory/side-table.js';

test('keeps values on both sides of its switch from a WeakMap, and shows none of them', () => {
  const table = createSideTable();
  const [first, late, sealed] = [new Int32Array(0), new Int32Array(0), Object.seal({})];
  const filler = {};
  table.add(first, 'first');
  for (let i = 0; i < 2 ** 20; i++) table.add(filler, i);
  table.add(late, 'late');
  table.add(sealed, 'sealed');
  const values = [first, late, sealed, {}, null, 1].map((key) => table.get(key));
  expect(values).toEqual(['first', 'late', 'sealed', undefined, undefined, undefined]);
  expect(Reflect.ownKeys(late)).toEqual([]);
});
