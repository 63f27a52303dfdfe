// Every algorithm on so many bytes that indices and counts pass 2 ** 31 or 2 ** 32. Element i is
// i % 251, so each result has a formula. The arrays stay on the device, and take three bytes for each.
import assert from 'node:assert/strict';
import { map, random, reduce, reduceByKey, scan, select, sort, topK } from 'gpu-offload/algorithms';
import { stream } from './references.js';

const PERIOD = 251;

/** The sum of the first `count` elements. */
function sumOf(count) {
  const rest = count % PERIOD;
  return (((count - rest) / PERIOD) * PERIOD * (PERIOD - 1) + rest * (rest - 1)) / 2;
}

/** Looks at the ends, at each side of the powers of two, and at a thousand places between. */
async function expectElements(what, array, length, valueAt) {
  const edges = [1, 2 ** 31, 2 ** 32, length - 1].flatMap((at) => [at - 1, at, at + 1]);
  const others = Array.from({ length: 1000 }, (_, at) => Math.floor((at * length) / 1000));
  for (const i of [...edges, ...others].filter((each) => each < length)) {
    assert.equal(await array.at(i), valueAt(i), `element ${i} of ${what}`);
  }
  console.log(`${what} of ${length} elements is right`);
}

export async function soakAlgorithms(device, least) {
  if (least === 0) return;
  // Whole periods, in two rows.
  const n = Math.ceil(least / (2 * PERIOD)) * 2 * PERIOD;
  const [x, y, z] = Array.from({ length: 3 }, () => device.allocate(Uint8Array, n));

  await map(device, x, `i % ${PERIOD}`);
  await expectElements('map', x, n, (i) => i % PERIOD);
  assert.equal(await reduce(device, x), sumOf(n));
  console.log(`reduce of ${n} elements is right`);
  await scan(device, y, x);
  await expectElements('scan', y, n, (i) => sumOf(i + 1) % 256);

  const kept = await select(device, y, x, 'x != 0');
  assert.equal(kept, n - n / PERIOD);
  await expectElements('select', y, kept, (i) => (i % (PERIOD - 1)) + 1);

  assert.equal(await reduceByKey(device, { keys: y, values: z }, { keys: x, values: x }), n);
  for (const out of [y, z]) await expectElements('reduceByKey', out, n, (i) => i % PERIOD);
  device.free(z);

  for (const end of [n / 2, n]) await device.fill(y.subarray(end - 1, end), 255);
  const { values, indices } = await topK(device, y, 2, { rows: 2 });
  assert.deepEqual([...values, ...indices], [255, 250, 255, 250, n / 2 - 1, 250, n / 2 - 1, 250]);
  console.log(`topK of ${n} elements is right`);

  await random(device, y, { seed: 7 });
  const byteAt = (i) => new Uint8Array(stream(7n, 1, Math.floor(i / 16)))[i % 16];
  await expectElements('random', y, n, byteAt);
  device.free(y);

  await sort(device, x);
  await expectElements('sort', x, n, (i) => Math.floor(i / (n / PERIOD)));
  await map(device, x, 'x != i / each', { x, each: BigInt(n / PERIOD) });
  assert.equal(await reduce(device, x), 0);
  device.free(x);
}
