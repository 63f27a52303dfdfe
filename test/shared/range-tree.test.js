import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RangeTree, rangeOf } from '../../dist/shared/range-tree.js';
import { Store } from '../../dist/shared/store.js';

const KIND = 100;
const store = new Store('range tree test');
const tree = new RangeTree(store, KIND);

const overlap = (a, b) => a.space === b.space && a.start < b.end && b.start < a.end;
const byPlace = (a, b) => a.space - b.space || a.start - b.start;
const contents = () => tree.nodes().map(rangeOf);

function remove(node) {
  tree.remove(node);
  store.records.destroy(node);
}

function empty() {
  store.transact(() => tree.nodes().forEach((node) => (remove(node), store.commit())));
}

const range = fc
  .record({ space: fc.nat(2), offset: fc.nat(300), length: fc.integer({ min: 1, max: 12 }) })
  .map(({ space, offset, length }) => ({
    space,
    start: 2 ** 47 + offset,
    end: 2 ** 47 + offset + length,
  }));
const step = fc.tuple(fc.constantFrom('add', 'add', 'find', 'remove'), range);

/** Applies a step to the tree and to a sorted array, and returns the new array. */
function apply(sorted, [action, key]) {
  const node = tree.find(key);
  const overlapping = sorted.filter((other) => overlap(key, other));
  if (node === 0) expect(overlapping).toEqual([]);
  else expect(overlapping).toContainEqual(rangeOf(node));
  if (action === 'add' && node === 0) {
    tree.add(key);
    return [...sorted, key].sort(byPlace);
  }
  if (action !== 'remove' || node === 0) return sorted;
  const rest = sorted.filter((other) => !overlap(other, rangeOf(node)));
  remove(node);
  return rest;
}

test('agrees with a sorted array', () => {
  const property = fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
    empty();
    const sorted = store.transact(() => steps.reduce(apply, []));
    expect(store.transact(contents)).toEqual(sorted);
    expect(tree.size).toBe(sorted.length);
  });
  fc.assert(property, { seed: 20261225, numRuns: 200 });
});

test('is as it was after a rollback', () => {
  const transaction = fc.tuple(fc.array(step, { maxLength: 20 }), fc.boolean());
  const property = fc.property(fc.array(transaction, { maxLength: 20 }), (transactions) => {
    empty();
    let sorted = [];
    for (const [steps, commits] of transactions) {
      store.lock();
      const changed = steps.reduce(apply, sorted);
      if (commits) store.commit();
      store.unlock();
      if (commits) sorted = changed;
      expect(store.transact(contents)).toEqual(sorted);
    }
  });
  fc.assert(property, { seed: 20261226, numRuns: 100 });
});

test('takes a million ascending ranges, and then finds the deepest', () => {
  const count = 1_000_000;
  const nth = (i) => ({ space: 0, start: 16 * i, end: 16 * i + 16 });
  empty();
  store.transact(() => {
    for (let i = 0; i < count; i++) {
      tree.add(nth(i));
      store.commit();
    }
    expect(tree.nodes()).toHaveLength(count);
    for (const i of [0, count / 2, count - 1]) expect(rangeOf(tree.find(nth(i)))).toEqual(nth(i));
  });
});
