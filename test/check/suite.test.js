// Runs the kernel suite's own tests under the checker, and then their launches without each barrier.
import { subscribe } from 'node:diagnostics_channel';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Serializer } from 'node:v8';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';
import { runNode } from '../support/child.js';
import { barriers } from './barriers.js';
import { QUICK_BUILD } from './quick-build.js';

vi.hoisted(() => void (process.env.OFFLOAD_CHECK = '1'));
vi.mock('../kernel-suite/suite.js', async (original) => ({
  ...(await original()),
  describeKernels: describeChecked,
}));

const SUITE = new URL('../kernel-suite/', import.meta.url);

/** Why the suite's launches are right without these. */
const NEEDLESS = {
  'reduceBlock 1': 'no kernel calls one instance twice without another barrier between',
  'scanBlock 1': 'radixSort alone calls it twice, with two barriers between',
  'addHalves 1': 'a step writes no element that another thread reads in that step',
  'sweepScan 3': 'the last step has each thread write the two elements that it then reads',
  'groups 1': 'no thread uses shared memory after it',
  'nest 2': 'nothing writes shared memory after the deepest call',
  'Fence 1': 'each thread uses only its own element until the first barrier of nest',
};

const launches = [];
const findings = [];
subscribe('gpu-offload:check', (finding) => findings.push(finding));

function describeChecked(file, body) {
  describe(`${file} is silent and right`, () => {
    const device = getDevice('cpu');
    let module;
    beforeAll(() => void (module = registerModule({ file: new URL(file, SUITE), ...QUICK_BUILD })));
    afterEach(() => expect(findings.splice(0)).toEqual([]));
    afterAll(() => module.unregister());
    function run(kernel, shape, ...args) {
      launches.push({ kernel, shape, args: structuredClone(args) });
      return device.launch(module.kernel(kernel), shape, ...args);
    }
    body(run, { device, module: () => module });
  });
}

for (const file of readdirSync(SUITE).filter((name) => name.endsWith('.test.js'))) {
  await import(/* @vite-ignore */ new URL(file, SUITE).href);
}

describe('deleting a barrier', () => {
  let errors;
  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'offload-test-'));
    const file = join(folder, 'launches');
    // Unlike `serialize`, this gives each array a buffer of its own, and so keeps it aligned.
    const writer = new Serializer();
    writer.writeHeader();
    writer.writeValue(launches);
    writeFileSync(file, writer.releaseBuffer());
    const { stdout, stderr } = await runNode(['test/check/delete-barriers.js', file], {
      env: { OFFLOAD_CHECK: 'strict' },
    });
    rmSync(folder, { recursive: true });
    expect(stdout, stderr).not.toBe('');
    errors = JSON.parse(stdout);
  });

  test('is the only cause of a finding', () => expect(errors.none).toBeNull());

  test.each(barriers.map(({ name }) => name).filter((name) => !(name in NEEDLESS)))(
    '%s is reported',
    (name) => expect(errors[name]).toMatch(/^OFFLOAD_CHECK=strict fails this launch/),
  );

  test.each(Object.entries(NEEDLESS))('%s is not reported, as %s', (name) => {
    expect(errors[name]).toBeNull();
  });
});
