// Each property runs one algorithm on seeded arrays of length `n`, and compares it with plain
// JavaScript. A case of a property compiles one module, whatever the lengths.
import assert from 'node:assert/strict';
import * as algorithms from 'gpu-offload/algorithms';
import {
  anyValues,
  assertSameBits,
  assertSameValues,
  blank,
  bytesOf,
  copyOf,
  filled,
  isBig,
  valueFor,
  valuesFor,
} from './arrays.js';
import * as plain from './references.js';

const operatorNamed = (name) => plain.CUSTOM[name] ?? name;

/**
 * Calls `body` with the arrays themselves, or else with device arrays that lie in copies of their
 * whole buffers. Either way, the bytes on each side of an array must stay as they were.
 */
async function withArrays({ device, below }, arrays, body) {
  const wholes = arrays.map((array) => new array.constructor(array.buffer));
  const margins = () =>
    arrays.map(({ buffer, byteOffset, byteLength }) => [
      ...new Uint8Array(buffer, 0, byteOffset),
      ...new Uint8Array(buffer, byteOffset + byteLength),
    ]);
  const before = margins();
  const copies = below(2) ? await Promise.all(wholes.map((whole) => device.upload(whole))) : [];
  const partOf = (array, at) =>
    copies[at]?.view(array.constructor, array.byteOffset, array.length) ?? array;
  const result = await body(...arrays.map(partOf));
  for (const [at, copy] of copies.entries()) {
    await device.copy(wholes[at], copy);
    device.free(copy);
  }
  assert.deepEqual(margins(), before, 'the bytes around the arrays');
  return result;
}

/** A copy of the output, as it should be once `results` are at its start. */
function startingWith(results, out) {
  const expected = new out.constructor(bytesOf(out).slice().buffer);
  bytesOf(expected).set(bytesOf(results));
  return expected;
}

/** One element too few is refused, and nothing is written. */
async function checkTooShort(trial, outs, call) {
  const before = outs.map((out) => bytesOf(out).slice());
  const refusal = { code: 'ERR_INVALID_ARGUMENT', message: /has room for .* none was written/ };
  await withArrays(trial, outs, (...arrays) => assert.rejects(call(...arrays), refusal));
  outs.forEach((out, at) => assertSameValues(bytesOf(out), before[at], 'a refused output'));
}

/** It converts an input of another type, and reads `out` too. */
async function map(trial, Type, From) {
  const { device, n, below } = trial;
  const [y, x] = [Type, From].map((each) => anyValues(each, n, below));
  const pick = below(3);
  const half = [0.5, -2.5, 2 ** 32 + 0.5, 3 * 2 ** 63, 1e-7][below(5)];
  const toElement = (number) =>
    isBig(Type) ? BigInt(Number.isFinite(number) ? Math.trunc(number) : 0) : number;
  const expected = y.map((own, i) => toElement(i % 3 === pick ? Number(own) : Number(x[i]) * half));
  await withArrays(trial, [y, x], (y, x) =>
    algorithms.map(device, y, 'i % 3 == pick ? y : x * half', { x, y, half, pick: BigInt(pick) }),
  );
  assertSameValues(y, expected, 'out');
}

async function reduce(trial, Type, name) {
  const { device, n, below } = trial;
  const input = valuesFor(name, Type, n, below);
  const total = await withArrays(trial, [input], (input) =>
    algorithms.reduce(device, input, operatorNamed(name)),
  );
  assert.equal(total, plain.reduce(input, name));
}

async function scan(trial, Type, name) {
  const { device, n, below } = trial;
  const input = valuesFor(name, Type, n, below);
  const options = { operator: operatorNamed(name), exclusive: below(2) === 1 };
  const expected = plain.scan(input, name, options.exclusive);
  const arrays = below(2) ? [input] : [blank(Type, n, below), input];
  await withArrays(trial, arrays, (out, input = out) =>
    algorithms.scan(device, out, input, options),
  );
  assertSameValues(arrays[0], expected, 'out');
}

async function sort(trial, Type, Values) {
  const { device, n, below } = trial;
  const keys = anyValues(Type, n, below);
  const arrays = Values ? [keys, anyValues(Values, n, below)] : [keys];
  const descending = below(2) === 1;
  const order = plain.sortedOrder(keys, descending);
  const expected = arrays.map((array) => plain.gather(array, order));
  await withArrays(trial, arrays, (keys, values) =>
    algorithms.sort(device, keys, { values, descending }),
  );
  arrays.forEach((array, at) => assertSameBits(array, expected[at], ['keys', 'values'][at]));
}

/** It takes flags if it is given their type. */
async function select(trial, Type, Flags) {
  const { device, n, below } = trial;
  const input = anyValues(Type, n, below);
  const flags = anyValues(Flags ?? Uint8Array, n, below);
  const zeros = [0, 50, 99, 100][below(4)];
  for (let i = 0; i < n; i++) if (below(100) < zeros) flags[i] = valueFor(flags.constructor, -0);
  const keeps = (i) => (Flags ? Number(flags[i]) !== 0 : !(input[i] <= 1) && i % 5 !== 2);
  const kept = plain.gather(input, [...input.keys()].filter(keeps));
  const out = blank(Type, below(2) ? n : kept.length, below);
  const expected = startingWith(kept, out);
  const call = (out, input, flags) =>
    algorithms.select(device, out, input, Flags ? flags : '!(x <= 1) && i % 5 != 2');
  const count = await withArrays(trial, [out, input, flags], call);
  assert.equal(count, kept.length);
  assertSameBits(out, expected, 'out');
  if (count === 0) return;
  await checkTooShort(trial, [blank(Type, count - 1, below)], (out) => call(out, input, flags));
}

async function reduceByKey(trial, Type, Key, name) {
  const { device, n, below } = trial;
  const pool = anyValues(Key, 16, below);
  const usualRun = [1, 3, 100, 5000, n + 1][below(5)];
  let key = pool[0];
  const keys = filled(Key, n, below, () => (below(usualRun) ? key : (key = pool[below(16)])));
  const values = valuesFor(name, Type, n, below);
  const runs = plain.reduceByKey({ keys, values }, name);
  const outs = [Key, Type].map((each) => blank(each, below(2) ? n : runs.keys.length, below));
  const expected = [runs.keys, runs.values].map((results, at) => startingWith(results, outs[at]));
  const call = (...arrays) => {
    const [out, input] = [0, 2].map((at) => ({ keys: arrays[at], values: arrays[at + 1] }));
    return algorithms.reduceByKey(device, out, input, operatorNamed(name));
  };
  const count = await withArrays(trial, [...outs, keys, values], call);
  assert.equal(count, runs.keys.length);
  assertSameBits(outs[0], expected[0], 'keys');
  assertSameValues(outs[1], expected[1], 'values');
  if (count === 0) return;
  const short = below(2);
  const tooShort = [Key, Type].map((each, at) => blank(each, count - (at === short), below));
  await checkTooShort(trial, tooShort, (...arrays) => call(...arrays, keys, values));
}

async function topK(trial, Type) {
  const { device, n, below } = trial;
  const rows = n > 10_000 ? 1 : [1, 1, 2, 5][below(4)];
  const shuffled = anyValues(Type, rows * n, below);
  // In sorted order, every element either beats all before it, or none.
  const input = below(4) ? shuffled : copyOf(shuffled.toSorted(), below);
  const k = Math.min(n, [1, 10, 100, 1023, 1024, 1025, below(n + 1), n][below(8)]);
  const smallest = below(2) === 1;
  const expected = plain.topK(input, k, rows, smallest);
  const { values, indices } = await withArrays(trial, [input], (input) =>
    algorithms.topK(device, input, k, { rows, smallest }),
  );
  assertSameValues(indices, expected.indices, `the indices of the top ${k} in ${rows} rows`);
  assertSameBits(values, expected.values, 'values');
}

async function random(trial, Type, distribution) {
  const { device, n, below } = trial;
  const seed = (BigInt(below(2 ** 32)) << 32n) | BigInt(below(2 ** 32));
  const out = blank(Type, n, below);
  await withArrays(trial, [out], (out) => algorithms.random(device, out, { seed, distribution }));
  if (distribution === 'uniform') {
    assertSameValues(out, plain.uniform(Type, n, seed), 'out');
    return;
  }
  // A value is less than 9, and has a few roundings.
  const tolerance = { 2: 2 ** -8, 4: 2 ** -17, 8: 2 ** -45 }[Type.BYTES_PER_ELEMENT];
  plain.normal(Type, n, seed).forEach((expected, i) => {
    if (!(Math.abs(out[i] - expected) <= tolerance)) assert.fail(`${out[i]} is not ${expected}`);
  });
}

export const PROPERTIES = { map, reduce, scan, sort, select, reduceByKey, topK, random };
