// The checker puts off some accesses, skips others and excuses a few. None of that may change a finding.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { runChild } from '../support/child.js';

const source = readFileSync(new URL('corners.cu', import.meta.url), 'utf8');
const kernels = Array.from(source.matchAll(/__global__ void (\w+)/g), ([, name]) => name);
const KINDS = {
  race: ['race'],
  uninitialized: ['uninitialized read'],
  overrun: ['overrun'],
  nothing: [],
};

async function launchEach({ getDevice, registerModule, load, data: { source, kernels } }) {
  const found = Object.fromEntries(kernels.map((name) => [name, []]));
  const { subscribe } = await load('node:diagnostics_channel');
  subscribe('gpu-offload:check', ({ kernel, kind }) => found[kernel].push(kind));
  const module = registerModule(source);
  const out = new Int32Array(64 * 64);
  for (const name of kernels) {
    await getDevice('cpu').launch(module.kernel(name), { grid: 64, block: 64 }, 2, out);
  }
  return found;
}

let found;
beforeAll(async () => {
  const options = { data: { source, kernels }, env: { OFFLOAD_CHECK: '1' } };
  const { value, stderr } = await runChild(launchEach, options);
  expect(value, stderr).toBeDefined();
  expect(stderr).not.toContain('not checked');
  found = value;
});

test.each(kernels)('%s', (name) => {
  expect([...new Set(found[name])]).toEqual(KINDS[/^[a-z]+/.exec(name)[0]]);
});
