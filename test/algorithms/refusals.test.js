// Bad input that is refused before anything is compiled.
import { expect, test, vi } from 'vitest';
import { getDevice, release, to } from 'gpu-offload';
import { map, random, reduce, reduceByKey, scan, select, sort, topK } from 'gpu-offload/algorithms';
import { describeEachDevice, partnerOf } from '../support/devices.js';
import { detach, expectError, watchStats } from '../support/expectations.js';

const floats = (length) => new Float32Array(length);
const ints = (length) => new Int32Array(length);
const pair = (length) => ({ keys: ints(length), values: floats(length) });
const x = floats(8);
const [low, high] = [x.subarray(0, 4), x.subarray(3, 7)];

/** Each message, and a call that must give it. */
const REFUSALS = [
  [/first argument of sort must be a device or a queue/, () => sort(x)],
  [/reduce's input must be a typed array or a device array/, (on) => reduce(on, [1, 2])],
  [/reduce's input must be a typed array/, (on) => reduce(on, to(x))],
  [/input x and map's out .* have 3 and 8/, (on) => map(on, x, 'x', { x: floats(3) })],
  [/map's expression must be a C\+\+ expression/, (on) => map(on, x, (value) => value)],
  [/map's expression must be/, (on) => map(on, x, ' ')],
  [/map's inputs must be a plain object/, (on) => map(on, x, 'x', x)],
  ...['i', 'a b', '1a', 'a) { }', 'long', '__x', 'größe', ''].map((name) => [
    /cannot be called .* C\+\+ identifier/,
    (on) => map(on, x, '0', { [name]: 1 }),
  ]),
  ...['1; exit(0)', true, null, [1], 2n ** 64n].map((a) => [
    /input a must be a typed array, a device array, a number or/,
    (on) => map(on, x, 'a', { a }),
  ]),
  [/out overlaps map's input high, but not element/, (on) => map(on, low, 'high', { high })],
  [/not element for element/, (on) => map(on, x, 'b', { b: new Uint8Array(x.buffer, 0, 8) })],
  [/operator must be 'sum', 'product'/, (on) => reduce(on, x, 'mean')],
  [/identity must be a number/, (on) => reduce(on, x, { combine: 'a + b' })],
  [/identity must be a number/, (on) => reduce(on, x, { combine: 'a + b', identity: '0' })],
  [/from -128 to 127/, (on) => reduce(on, new Int8Array(1), { combine: 'a & b', identity: 255 })],
  [/same length, but have 7 and 8/, (on) => scan(on, floats(7), x)],
  [/same element type, but are an Int32Array and a Float32Array/, (on) => scan(on, ints(8), x)],
  [/not element for element/, (on) => scan(on, high, low)],
  [/cannot include "inclusive"/, (on) => scan(on, x, x, { inclusive: true })],
  [/same length, but have 7 and 8/, (on) => sort(on, x, { values: ints(7) })],
  [/values must not overlap sort's keys/, (on) => sort(on, low, { values: high })],
  [/descending must be true or false/, (on) => sort(on, x, { descending: 1 })],
  [/same element type/, (on) => select(on, ints(8), x, 'x > 0')],
  [/flags and select's input .* 7 and 8/, (on) => select(on, floats(8), x, ints(7))],
  [/out must not overlap select's input/, (on) => select(on, x, x, 'x > 0')],
  [/out must not overlap select's flags/, (on) => select(on, x, floats(8), x)],
  [/where must be a C\+\+ expression in x, or/, (on) => select(on, floats(8), x, () => true)],
  [/out must be \{ keys, values \}/, (on) => reduceByKey(on, x, pair(8))],
  [/same length/, (on) => reduceByKey(on, pair(8), { keys: ints(7), values: x })],
  [/out.keys and .* same element type/, (on) => reduceByKey(on, pair(8), { keys: x, values: x })],
  [
    /must not overlap/,
    (on) => reduceByKey(on, { ...pair(8), values: x }, { ...pair(8), values: x }),
  ],
  [/k must be at most 4, the length of a row/, (on) => topK(on, x, 5, { rows: 2 })],
  [/k must be a whole number/, (on) => topK(on, x, 1.5)],
  [/8 elements, which do not make 3 equal rows/, (on) => topK(on, x, 1, { rows: 3 })],
  [/rows must be a whole number, 1 or more/, (on) => topK(on, x, 1, { rows: 0 })],
  ...[undefined, -1, 0.5, 2 ** 53, 2n ** 64n].map((seed) => [
    /seed must be a whole number from 0/,
    (on) => random(on, x, { seed }),
  ]),
  [/distribution must be/, (on) => random(on, x, { seed: 1, distribution: 'poisson' })],
  [/array of floats/, (on) => random(on, ints(1), { seed: 1, distribution: 'normal' })],
];

describeEachDevice('an algorithm', (device) => {
  test('rejects a bad argument, names it, and issues nothing', async () => {
    const growth = watchStats(device);
    for (const [message, call] of REFUSALS) {
      for (const on of [device, device.queue]) {
        const promise = call(on);
        await expectError(() => promise, 'ERR_INVALID_ARGUMENT', message);
      }
    }
    expect(growth()).toMatchObject({ launches: 0, uploads: 0, liveBytes: 0 });
  });

  test('sees an overlap between device arrays, and with a mapping', async () => {
    const array = device.allocate(Float32Array, 8);
    const shifted = () => scan(device, array.subarray(1), array.subarray(0, 7));
    await expectError(shifted, 'ERR_INVALID_ARGUMENT', /not element for element/);
    await device.enterData(to(x));
    const throughMapping = () => select(device, device.mapped(high), low, 'x > 0');
    await expectError(throughMapping, 'ERR_INVALID_ARGUMENT', /must not overlap/);
    await device.exitData(release(x));
    device.free(array);
  });

  test('refuses an array that is freed, detached or elsewhere', async () => {
    const [freed, detached] = [device.allocate(Float32Array, 8), floats(8)];
    const elsewhere = partnerOf(device).allocate(Float32Array, 8);
    device.free(freed);
    detach(detached);
    await expectError(() => sort(device, freed), 'ERR_STALE_HANDLE');
    await expectError(() => sort(device, detached), 'ERR_DETACHED', /sort's keys/);
    await expectError(() => sort(device, elsewhere), 'ERR_INVALID_ARGUMENT', /is an array on/);
    elsewhere.device.free(elsewhere);
    expect(device.stats()).toMatchObject({ mappings: 0, liveBytes: 0 });
  });
});

test('OFFLOAD_ALGORITHMS takes only two values', async () => {
  vi.stubEnv('OFFLOAD_ALGORITHMS', 'cuda');
  const promise = sort(getDevice('cpu'), x);
  vi.unstubAllEnvs();
  await expectError(() => promise, 'ERR_INVALID_ARGUMENT', /must be cpu or gpu/);
});
