import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runChild } from '../support/child.js';
import { scratchFolder } from '../support/scratch.js';
import { header, places, source } from './faults.js';

async function launchEach({ getDevice, registerModule, data }) {
  const module = registerModule(data.options);
  const x = new Int32Array(8);
  const run = (name, block) =>
    getDevice('cpu').launch(module.kernel(name), { grid: 1, block }, x, 1n << 40n);
  const messages = {};
  for (const name of data.names) {
    await run(name, name === 'deadlocks' ? 2 : 1).catch((error) => {
      messages[name] = error.message;
    });
  }
  await run('works', 2);
  return { messages, afterwards: [x[0], x[1]] };
}

const PORTABLE = { defines: { OFFLOAD_PORTABLE_FIBERS: 1 } };

test.for([
  ['debug', 'g++', { debug: true }, {}],
  ['debug and portable fibers', 'clang++', { debug: true, ...PORTABLE }, {}],
  ['the check and portable fibers', 'g++', PORTABLE, { OFFLOAD_CHECK: '1' }],
  ['the check', 'clang++', {}, { OFFLOAD_CHECK: '1' }],
])('with %s, by %s, a fault names its line', async ([, CXX, settings, env], { skip }) => {
  skip(spawnSync(CXX, ['--version']).status !== 0, `${CXX} is not installed`);
  const file = join(scratchFolder(), 'k.cu');
  writeFileSync(file, source);
  writeFileSync(join(file, '../store.h'), header);
  const data = { options: { file, ...settings }, names: [...Object.keys(places), 'asserts'] };
  const { value, stderr } = await runChild(launchEach, { data, env: { CXX, ...env } });
  expect(value, stderr).toBeDefined();

  const { asserts, ...rest } = value.messages;
  const placeIn = ([name, message]) => [name, /\. It was at (.*)\.$/.exec(message)?.[1] ?? message];
  expect(Object.fromEntries(Object.entries(rest).map(placeIn))).toEqual(places);
  expect(rest.deadlocks).toContain('thread (0, 0, 0): it waits for the lanes 0x3');
  expect(rest.overflows).toContain('its stack overflowed');
  expect(rest.smashes).toContain('invalid address');
  expect(asserts).toMatch(/k\.cu:\d+: far == 0\.$/);
  expect(value.afterwards).toEqual([6, 5]);
});

test('the checker names the lines of a debug module', async () => {
  const race = async ({ getDevice, registerModule }) => {
    const source = `__global__ void k(int* x) {
      if (threadIdx.x == 0) atomicAdd(x, 1);
      if (threadIdx.x == 1) x[1] = __ldg(x);
    }`;
    const kernel = registerModule({ source, debug: true }).kernel('k');
    await getDevice('cpu').launch(kernel, { grid: 1, block: 2 }, new Int32Array(2));
  };
  const env = { OFFLOAD_CHECK: '1', TMPDIR: scratchFolder() };
  const { stderr } = await runChild(race, { env });
  expect(stderr).toMatch(/race/);
  expect(stderr.match(/kernel\.cu:\d+/g).sort()).toEqual(['kernel.cu:2', 'kernel.cu:3']);
});
