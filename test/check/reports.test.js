// What becomes of a kernel's findings under OFFLOAD_CHECK=1.
import { beforeAll, describe, expect, test } from 'vitest';
import { runChild } from '../support/child.js';

const run = (program, env) => runChild(program, { env: { OFFLOAD_CHECK: '1', ...env } });
const headings = (stderr) => stderr.match(/^gpu-offload check: .*/gm) ?? [];

describe('findings', () => {
  let result;
  beforeAll(async () => {
    result = await run(async ({ getDevice, registerModule, load }) => {
      const { createGate, ONE, TWO, probes } = await load('./test/check/programs/probes.js');
      const [device, kernels, heard] = [getDevice('cpu'), probes(registerModule), []];
      (await load('node:diagnostics_channel')).subscribe('gpu-offload:check', (m) => heard.push(m));
      const x = new Int32Array(1);
      await device.launch(kernels.collide, TWO, x);
      await device.launch(kernels.collide, { grid: 1, block: 64 }, x);
      const repeated = heard.splice(0);
      const fault = await device.launch(kernels.collideAndTrap, TWO, x).catch(({ code }) => code);
      const faulted = heard.splice(0);
      // The checker's wait times out, since the gate opens only once the call has returned.
      const gate = createGate(device);
      const slow = device.launch(kernels.collideLater, TWO, gate.address, x);
      gate.open();
      await slow;
      const late = heard.splice(0);
      await device.launch(kernels.poke, ONE, new Int8Array(10), 10);
      return { repeated, fault, faulted, late, overrun: heard };
    });
  });

  test('leave the exit status alone', () => {
    expect(result.code, result.stderr).toBe(0);
  });

  test('are published once for each pair of lines', () => {
    const side = { role: 'written', place: 'probes.cu:8', block: [0, 0, 0] };
    const [finding, ...others] = result.value.repeated;
    expect(others).toEqual([]);
    expect(finding).toMatchObject({ kind: 'race', kernel: 'collide', array: 'x of collide' });
    expect(finding.calls).toEqual([{ role: 'launched', site: expect.stringMatching(/:\d+$/) }]);
    expect(finding.threads).toMatchObject([side, side]);
    expect(finding.threads.map(({ thread }) => thread.join()).sort()).toEqual(['0,0,0', '1,0,0']);
  });

  test('are printed with their threads, launch and fix', () => {
    const [{ problem, fix, threads }] = result.value.repeated;
    expect(result.stderr.split('\n').slice(0, 5)).toEqual([
      `gpu-offload check: race: ${problem}`,
      ...threads.map(
        ({ thread: [x] }) => `  written at probes.cu:8 by block (0, 0, 0), thread (${x}, 0, 0)`,
      ),
      expect.stringMatching(/^ {2}launched at .*:\d+$/),
      `  ${fix}`,
    ]);
  });

  test('arrive when the launch then faults', () => {
    expect(result.value.fault).toBe('ERR_KERNEL_FAULT');
    expect(result.value.faulted).toMatchObject([{ kind: 'race', kernel: 'collideAndTrap' }]);
  });

  test("arrive before a launch resolves, even if it outlasts the checker's wait", () => {
    expect(result.value.late).toMatchObject([{ kind: 'race', kernel: 'collideLater' }]);
  });

  test("are not repeated by the padding's guards", () => {
    expect(result.value.overrun).toMatchObject([{ kind: 'overrun', kernel: 'poke' }]);
  });
});

test('a kernel with too many findings says how many are left out', async () => {
  const { stderr, value } = await run(async ({ getDevice, registerModule }) => {
    const lines = Array.from({ length: 150 }, (_, i) => `x[${i}] = threadIdx.x;`);
    const source = `__global__ void everywhere(int* x) {\n${lines.join('\n')}\n}`;
    const kernel = registerModule({ source }).kernel('everywhere');
    await getDevice('cpu').launch(kernel, { grid: 1, block: 2 }, new Int32Array(lines.length));
    return lines.length;
  });
  const [, omitted] = /left out (\d+) more findings in everywhere\./.exec(stderr);
  expect(headings(stderr).length - 1 + Number(omitted)).toBe(value);
});

test('a thread reports 1000 mistakes, and counts the rest', async () => {
  const { stderr } = await run(async ({ getDevice, to }) => {
    const clauses = Array.from({ length: 1005 }, (_, i) => to(new Int8Array(1), { name: `${i}` }));
    await getDevice('cpu').enterData(...clauses);
  });
  expect(stderr.match(/left mapped/g)).toHaveLength(1000);
  expect(headings(stderr).at(-1)).toContain('dropped 5 more reports');
});

test('a worker with the check off runs checked code, and reports nothing', async () => {
  const { stderr, value } = await run(async ({ getDevice, registerModule, load, Worker }) => {
    const { probes, TWO } = await load('./test/check/programs/probes.js');
    await getDevice('cpu').launch(probes(registerModule).number, TWO, new Int32Array(2));
    const source = `import { parentPort } from 'node:worker_threads';
      import { getDevice, registerModule } from 'gpu-offload';
      import { probes, TWO } from './test/check/programs/probes.js';
      const [kernels, x] = [probes(registerModule), new Int32Array(4)];
      await getDevice('cpu').launch(kernels.collide, TWO, x);
      await getDevice('cpu').launch(kernels.number, { grid: 2, block: 2 }, x);
      parentPort.postMessage([...x]);`;
    const worker = new Worker(source, { eval: true, env: { ...process.env, OFFLOAD_CHECK: '0' } });
    return new Promise((resolve) => worker.on('message', resolve));
  });
  expect({ stderr, value }).toEqual({ stderr: '', value: [0, 1, 0, 1] });
});

describe('OFFLOAD_CHECK_MEMORY', () => {
  test('fails a launch that needs more, and no later one', async () => {
    const { value } = await run(
      async ({ getDevice, registerModule, load }) => {
        const { number } = (await load('./test/check/programs/probes.js')).probes(registerModule);
        const launch = (n) => getDevice('cpu').launch(number, n, new Int32Array(n));
        const { code, message } = await launch(2 ** 22).catch((error) => error);
        await launch(1024);
        return { code, message };
      },
      { OFFLOAD_CHECK_MEMORY: '8M' },
    );
    expect(value.code).toBe('ERR_OUT_OF_MEMORY');
    expect(value.message).toContain('OFFLOAD_CHECK_MEMORY');
  });

  test('must be a size', async () => {
    const { stderr, code } = await run(() => {}, { OFFLOAD_CHECK_MEMORY: 'lots' });
    expect(stderr).toContain('OFFLOAD_CHECK_MEMORY must be a size in bytes');
    expect(code).toBe(1);
  });
});
