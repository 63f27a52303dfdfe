import { basename } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { runNode } from '../support/child.js';
import { cases } from './cases.js';
import { marks } from './marks.js';

/** Each run compiles all of the kernels. */
const PATIENCE_MS = 180_000;

async function runCases(version) {
  const { status, stdout, stderr } = await runNode(['test/check/run-cases.js', version], {
    env: { OFFLOAD_CHECK: '1' },
    timeout: PATIENCE_MS,
  });
  expect(status, stderr).toBe(0);
  return { results: JSON.parse(stdout), stderr };
}

const summarise = ({ kind, array, lines }) => `${kind} of ${array} at ${lines.toSorted().join()}`;
const variableOf = ({ array, kernel }) => array.replace(` of ${kernel}`, '').replaceAll('"', '');
const linesOf = ({ threads }) => [...new Set(threads.map(({ place }) => basename(place)))];

/** PTX has no names for local arrays. */
const isNameless = (name) => process.env.OFFLOAD_CPU_ENGINE === 'ptx' && name.startsWith('local');
const expectedOf = (name) =>
  marks[name].map((mark) => (isNameless(name) ? { ...mark, array: '' } : mark));

test('each kernel has a case and a mistake', () => {
  expect(Object.keys(marks).sort()).toEqual(Object.keys(cases).sort());
  for (const findings of Object.values(marks)) expect(findings).not.toEqual([]);
});

describe('a faulty kernel is reported at its lines', () => {
  let results, stderr;
  beforeAll(async () => void ({ results, stderr } = await runCases('faulty')), PATIENCE_MS);

  test.each(Object.keys(cases))('%s', (name) => {
    const { findings, code, message } = results[name];
    const found = findings.map((finding) => ({
      kind: finding.kind,
      array: variableOf(finding),
      lines: linesOf(finding),
    }));
    expect(found.map(summarise).sort(), message).toEqual(expectedOf(name).map(summarise).sort());
    for (const { kind, kernel, problem, threads } of findings) {
      expect(kernel).toBe(name);
      expect(stderr).toContain(`${kind}: ${problem}\n`);
      const who = new Set(threads.map(({ block, thread }) => `${block} ${thread}`));
      expect(who.size).toBe(['race', 'divergent barrier'].includes(kind) ? 2 : 1);
    }
    // The access goes ahead, and this one lands far enough out to fault.
    expect(code, message).toBe(name === 'dynamicByRow' ? 'ERR_KERNEL_FAULT' : undefined);
  });
});

describe('its corrected twin is silent and right', () => {
  let results;
  beforeAll(async () => void ({ results } = await runCases('fixed')), PATIENCE_MS);

  test.each(Object.keys(cases))('%s', (name) => {
    const { findings, message, actual, expected } = results[name];
    expect(findings).toEqual([]);
    expect(message).toBeUndefined();
    expect(actual).toEqual(expected);
  });
});
