import { beforeAll, describe, expect, test } from 'vitest';
import { runChild, runNode } from '../support/child.js';
import { cases } from './programs/memory-cases.js';

describe('what the checker knows of memory', () => {
  let results;
  beforeAll(async () => {
    const { stdout, stderr } = await runNode(['test/check/programs/run-memory-cases.js'], {
      env: { OFFLOAD_CHECK: 'strict' },
    });
    expect(stdout, stderr).not.toBe('');
    results = JSON.parse(stdout);
  });

  test.each(Object.entries(cases))('%s', (title, [expected]) => {
    if (expected === null) return expect(results[title]).toBe(null);
    expect(results[title]?.code).toBe('ERR_KERNEL_FAULT');
    const [, finding] = results[title].message.split('\n');
    expect(finding).toMatch(new RegExp(`^${expected[0]}: .*${expected[1]}`));
  });
});

test('the quarantine takes nothing from the device, and keeps little from the host', async () => {
  const churn = async ({ getDevice }) => {
    const device = getDevice('cpu');
    for (let i = 0; i < 3000; i++) device.free(device.allocate(Int8Array, 1 + 50 * i));
    const before = process.memoryUsage.rss();
    for (let i = 0; i < 32; i++) {
      const whole = device.allocate(Int8Array, 2 ** 23);
      await device.fill(whole, 1);
      device.free(whole);
    }
    return { stats: device.stats(), growth: process.memoryUsage.rss() - before };
  };
  const run = (check) =>
    runChild(churn, { env: { OFFLOAD_CPU_MEMORY: '8M', OFFLOAD_CHECK: check } });
  const [checked, unchecked] = [await run('1'), await run('0')];
  expect(checked.stderr).toBe('');
  expect(checked.value.stats).toEqual(unchecked.value.stats);
  expect(checked.value.growth).toBeLessThan(2 ** 27);
});
