import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { byGroups, range, scan, sum } from '../../ptx/libraries/support.js';
import { INPUT, MODES, placesIn, runJob } from './run.js';

const source = readFileSync(new URL('cub.cu', import.meta.url), 'utf8');

const items = INPUT.slice(0, 128);
const sorted = (values) => values.toSorted((a, b) => a - b);
const rises = (at) => Number(at <= 0 || at > 127 || items[at - 1] < items[at]);
const each = (kernel, algorithms, ...result) =>
  algorithms.map((algorithm) => [`${kernel}<${algorithm}>`, ...result]);
const warpSums = (lanes) =>
  byGroups(items.slice(0, 64), 32, (warp) => [...scan(warp.slice(0, lanes)), ...warp.slice(lanes)]);

/** Each kernel, where its results start, and what they are. */
const KERNELS = [
  ...each(
    'reduce',
    ['RAKING', 'RAKING_COMMUTATIVE_ONLY', 'WARP_REDUCTIONS'].map((name) => `BLOCK_REDUCE_${name}`),
    64,
    [sum(items.slice(0, 64)), sum(items.slice(0, 41))],
  ),
  ...each(
    'scan',
    ['RAKING', 'RAKING_MEMOIZE', 'WARP_SCANS'].map((name) => `BLOCK_SCAN_${name}`),
    0,
    scan(items),
  ),
  ['radixSort', 0, sorted(items)],
  ['mergeSort', 0, sorted(items)],
  ...each(
    'copy',
    ['VECTORIZE', 'TRANSPOSE', 'WARP_TRANSPOSE', 'WARP_TRANSPOSE_TIMESLICED'].map(
      (name) => `BLOCK_LOAD_${name}, BLOCK_STORE_${name}`,
    ),
    256,
    INPUT.slice(0, 256),
  ),
  ['exchange', 0, range(128, (at) => items[(at >> 1) + 64 * (at % 2)])],
  ...each(
    'histogram',
    ['BLOCK_HISTO_ATOMIC', 'BLOCK_HISTO_SORT'],
    128,
    range(16, (bin) => items.filter((item) => item % 16 === bin).length),
  ),
  ['discontinuity', 0, range(128, (at) => 2 * rises(at) + rises(at + 1))],
  ['difference', 0, items.map((item, at) => item ^ (items[at - 1] ?? 0))],
  ['warpSums<32>', 0, [...warpSums(32), warpSums(32)[31], warpSums(32)[63]]],
  ['warpSums<20>', 0, [...warpSums(20), warpSums(20)[19], warpSums(20)[51]]],
  ['warpSort', 0, byGroups(items, 32, sorted)],
];

describe.each(MODES)('checked CUB in %s', (_, env) => {
  let outcomes;
  beforeAll(async () => {
    const names = [...KERNELS.map(([name]) => name), 'reuse'];
    const kernels = names.map(
      (name, at) => `__global__ void k${at}(unsigned* out) { ${name}(out); }`,
    );
    // The optimiser would take most of the time.
    const options = {
      source: source + kernels.join('\n'),

      flags: { cpu: ['-O0'] },
    };
    const ran = await runJob(
      { options, launches: names.map((_, at) => ({ name: `k${at}` })) },
      env,
    );
    outcomes = Object.fromEntries(names.map((name, at) => [name, ran[`k${at}`]]));
  }, 120_000);

  test.each(KERNELS)('%s is silent and right', (name, start, expected) => {
    const { findings, error, out } = outcomes[name];
    expect([placesIn(findings), error]).toEqual([[], undefined]);
    expect(out.slice(start, start + expected.length)).toEqual(expected);
  });

  test("a race inside CUB is reported at the user's innermost lines", () => {
    const lines = source
      .split('\n')
      .flatMap((line, at) => (line.endsWith('// race') ? at + 1 : []));
    expect(placesIn(outcomes.reuse.findings)).toEqual(
      lines.map((line) => `race at kernel.cu:${line}`),
    );
    expect(outcomes.reuse.findings[0].array).toContain('storage');
  });
});
