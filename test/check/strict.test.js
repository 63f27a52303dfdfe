import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runChild, runNode } from '../support/child.js';
import { linkPackageInto, ROOT } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';

const SUITE = join(ROOT, 'test/check/programs/suite.cjs');
// A child would otherwise take itself for a part of this run.
const env = { OFFLOAD_CHECK: 'strict', VITEST: undefined };
const runCode = (code) => runNode(['--eval', code], { env });
const inSuite = (call) => `require(${JSON.stringify(SUITE)}).tests.${call}`;

test('a launch with findings is a late failure, every time', async () => {
  const { code, value, stderr } = await runChild(
    async ({ from, getDevice, registerModule, load, tofrom }) => {
      const { probes, TWO } = await load('./test/check/programs/probes.js');
      const [device, kernels] = [getDevice('cpu'), probes(registerModule)];
      const x = Int32Array.of(7, 7);
      const errorOf = (promise) => promise.catch(({ code, message }) => ({ code, message }));
      const first = await errorOf(device.launch(kernels.collide, TWO, x));
      device.queue.launch(kernels.collide, TWO, x);
      const queued = await errorOf(device.queue.wait());
      const inRegion = await errorOf(
        device.region([tofrom(x)], () => device.queue.launch(kernels.collide, TWO, x)),
      );
      const faulted = await errorOf(device.launch(kernels.collideAndTrap, TWO, x));
      const afterFailures = [...x];
      await device.launch(kernels.number, TWO, from(x));
      return { errors: [first, queued, inRegion, faulted], afterFailures, afterSuccess: [...x] };
    },
    { env },
  );
  const [heading, first, second, , fix] = stderr.split('\n');
  const finding = [heading.replace('gpu-offload check: ', ''), first, second, fix].join('\n');
  const failure = { code: 'ERR_KERNEL_FAULT', message: expect.stringContaining(finding) };
  const both = expect.stringMatching(/\nrace: [^]*\nIt also failed: Kernel collideAndTrap/);
  expect(value).toEqual({
    errors: [failure, failure, failure, { ...failure, message: both }],
    afterFailures: [7, 7],
    afterSuccess: [0, 1],
  });
  expect(code).toBe(1);
});

describe('the exit status', () => {
  test('is 0 with no finding', async () => {
    const code = "require('gpu-offload').getDevice().allocate(Int8Array, 1)";
    expect(await runCode(code)).toEqual({ status: 0, stdout: '', stderr: '' });
  });

  test.each([
    ['the program calls exit(0)', `${inSuite('host()')}.then(() => process.exit(0))`, 1],
    ['the program fails by itself', `${inSuite('host()')}.then(() => process.exit(3))`, 3],
    [
      'an exit listener resets it',
      `${inSuite('host()')}; process.on('exit', () => { process.exitCode = 0; })`,
      1,
    ],
    [
      'the mistake is found at exit',
      "const g = require('gpu-offload'); g.getDevice().enterData(g.to(new Int8Array(1)))",
      1,
    ],
    [
      'only a worker has loaded the package',
      `new worker_threads.Worker(${JSON.stringify(inSuite('host()'))}, { eval: true })`,
      1,
    ],
  ])('shows a mistake when %s', async (_, code, expected) => {
    const { status, stderr } = await runCode(code);
    expect(stderr).toMatch(/^gpu-offload check: /);
    expect(stderr).not.toContain('ERR_CHECK_FAILED');
    expect(status).toBe(expected);
  });

  test('shows the finding of a launch that outlived its worker', async () => {
    const { code, stderr } = await runChild(
      async ({ getDevice, load, Worker }) => {
        const device = getDevice('cpu');
        const gate = (await load('./test/check/programs/probes.js')).createGate(device);
        const source = `import { parentPort } from 'node:worker_threads';
          import { getDevice, registerModule } from 'gpu-offload';
          import { probes, TWO } from './test/check/programs/probes.js';
          const [device, { collideLater }] = [getDevice('cpu'), probes(registerModule)];
          device.queue.launch(collideLater, TWO, ${gate.address}n, device.allocate(Int32Array, 1));
          parentPort.postMessage('queued');`;
        const worker = new Worker(source, { eval: true });
        await new Promise((resolve) => worker.on('message', resolve));
        await worker.terminate();
        gate.open();
        await device.shutdown();
      },
      { env },
    );
    expect(stderr).toMatch(
      /^gpu-offload check: race: collideLater.*\n {2}written at probes\.cu:16 /,
    );
    expect(code).toBe(1);
  });
});

describe('a suite whose tests would pass fails', () => {
  function project(runner) {
    const folder = scratchFolder();
    linkPackageInto(folder);
    symlinkSync(join(ROOT, 'node_modules/vitest'), join(folder, 'node_modules/vitest'));
    cpSync(SUITE, join(folder, 'suite.cjs'));
    const code = `import { createRequire } from 'node:module';
      import { test } from '${runner}';
      const { tests } = createRequire(import.meta.url)('./suite.cjs');
      for (const [title, body] of Object.entries(tests)) test(title, { timeout: 50_000 }, body);`;
    writeFileSync(join(folder, 'suite.test.mjs'), code);
    return folder;
  }

  test('under node:test', async () => {
    const args = ['--test', '--test-reporter=tap'];
    const { status, stdout } = await runNode(args, { cwd: project('node:test'), env });
    expect(stdout.match(/^not ok .*/gm)).toEqual([
      'not ok 1 - host',
      'not ok 2 - caught',
      'not ok 3 - worker',
    ]);
    expect(status).toBe(1);
  });

  test.each(['forks', 'threads'])('under vitest, with %s', async (pool) => {
    const args = [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--no-color', '--no-cache'];
    const { status, stderr } = await runNode([...args, `--pool=${pool}`], {
      cwd: project('vitest'),
      env,
    });
    for (const subject of ['"in a test"', 'collide used byte 0 of argument x', '"in a worker"']) {
      expect(stderr).toMatch(new RegExp(`^OffloadError: gpu-offload check: .*${subject}`, 'm'));
    }
    expect(status).toBe(1);
  });
});
