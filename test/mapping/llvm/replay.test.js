import { deepStrictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { alloc, from, release, to, tofrom } from 'gpu-offload';
import { expect, test } from 'vitest';
import { describeEachDevice } from '../../support/devices.js';

const programs = gunzipSync(readFileSync(new URL('traces.jsonl.gz', import.meta.url)))
  .toString()
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const AT_ONCE = 10;
const CLAUSES = {
  to,
  from,
  tofrom,
  alloc,
  release,
  delete: (view) => release(view, { delete: true }),
};

/** Resolves once the region's body has started, to a function that ends the region. */
function beginRegion(device, clauses) {
  return new Promise((resolve, reject) => {
    const ended = device.region(clauses, async () => {
      await new Promise((endBody) => resolve(() => (endBody(), ended)));
    });
    ended.catch(reject);
  });
}

/** Each element's device copy or null, with one read for each mapping. */
async function deviceValues(device, host) {
  const pieces = [];
  for (let begin = 0, end = 1; begin < host.length; begin = end++) {
    while (end < host.length && device.isPresent(host.subarray(begin, end + 1))) end++;
    const piece = host.subarray(begin, end);
    pieces.push(device.isPresent(piece) ? device.mapped(piece).read() : [null]);
  }
  return (await Promise.all(pieces)).flatMap((values) => [...values]);
}

async function replay(device, { seed, length, steps }) {
  const host = new Int32Array(length);
  const regions = new Map();
  const toClause = ({ type, range, always }) =>
    CLAUSES[type](host.subarray(...range), always && { always });

  async function perform({ op, clauses, range, value, region }) {
    if (op === 'hostWrite') host.fill(value, ...range);
    else if (op === 'deviceWrite') await device.fill(device.mapped(host.subarray(...range)), value);
    else if (op === 'regionBegin')
      regions.set(region, await beginRegion(device, clauses.map(toClause)));
    else if (op === 'regionEnd') await regions.get(region)();
    else await device[op](...clauses.map(toClause));
  }

  for (const [index, step] of steps.entries()) {
    await perform(step);
    const place = `program ${seed}, step ${index}: ${step.op}`;
    // LLVM leaves new device memory unwritten. Ours is zeroed.
    const expected = step.device.map((value) => (value === '?' ? 0 : value));
    deepStrictEqual(
      { place, host: [...host], device: await deviceValues(device, host) },
      { place, host: step.host, device: expected },
    );
  }
}

describeEachDevice("LLVM's recorded programs", (device) => {
  test('leave the same host and device bytes after every step', async () => {
    expect(programs).toHaveLength(300);
    // Each has an array of its own, so several can share the waits for the device.
    for (let i = 0; i < programs.length; i += AT_ONCE) {
      await Promise.all(programs.slice(i, i + AT_ONCE).map((program) => replay(device, program)));
    }
    expect(device.mappings()).toEqual([]);
  });
});
