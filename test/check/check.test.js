import { beforeAll, describe, expect, test } from 'vitest';
import { notesAt, notesOf } from '../profile/lines.js';
import { mistaken } from '../profile/programs/mistaken.js';
import { describeEachDevice } from '../support/devices.js';
import { runNode } from '../support/child.js';

const env = { OFFLOAD_CHECK: '1' };
const runCode = (code, variables = env) =>
  runNode(['--input-type=module', '--eval', code], { env: variables });

describeEachDevice('mistakes', (device) => {
  const programs = Object.entries(mistaken).filter(
    ([, { expected }]) => device.kind === 'cpu' || expected[0] !== 'overrun',
  );
  let results, stderr;
  beforeAll(async () => {
    const run = await runNode(['test/profile/programs/run-mistaken.js'], {
      env: { ...env, OFFLOAD_DEVICE: device.id },
    });
    expect(run.status, run.stderr).toBe(0);
    [results, stderr] = [JSON.parse(run.stdout), run.stderr];
  });

  describe.each(programs)('%s', (title, { expected: [kind, array] }) => {
    test('is reported, with the lines involved', () => {
      expect(results[title].faulty).toMatchObject([{ kind, array }]);
      const [{ calls, problem, threads = [] }] = results[title].faulty;
      expect(calls.map(({ role }) => role).sort()).toEqual(notesOf('mistaken.js', title).sort());
      for (const { role, site } of calls) expect(notesAt(site)).toContain(role);
      const lines = stderr.split('\n');
      const first = lines.indexOf(`gpu-offload check: ${kind}: ${problem}`) + 1 + threads.length;
      expect(lines[first]).toContain(`  ${calls[0].role} at test/profile/programs/`);
    });

    test('is gone once corrected', () => {
      expect(results[title].corrected).toEqual([]);
    });
  });

  test('nothing else is reported', () => {
    expect(stderr.match(/^gpu-offload check/gm)).toHaveLength(programs.length);
  });
});

describe.each(['main', 'worker'])('a mapping left when the %s thread ends', (thread) => {
  const run = (version) =>
    runNode(['test/profile/programs/left-mapped.js', thread, version], { env });

  test('is reported once, at its line', async () => {
    const { stderr } = await run('faulty');
    const [, site] = /^gpu-offload check: left mapped: "x".*\n +mapped at (.*)\n.*\n$/.exec(stderr);
    expect(notesAt(site)).toEqual(['mapped']);
  });

  test('is gone once corrected', async () => {
    expect(await run('corrected')).toEqual({ status: 0, stdout: '', stderr: '' });
  });
});

const LEAVE_MAPPED = `import { getDevice, release, to } from 'gpu-offload';
  const [kept, released] = [new Uint8Array(8), new Uint8Array(8)];
  await getDevice().enterData(to(kept, { name: 'a\\x1b[2J\\nb' }), to(released));
  await getDevice().exitData(release(released));
  process.exit(3);`;

test('a mapping left at exit is reported, with its name as text', async () => {
  const { status, stderr } = await runCode(LEAVE_MAPPED);
  expect(status).toBe(3);
  expect(stderr.split('\n')).toEqual([
    expect.stringContaining('left mapped: "a\\u001b[2J\\u000ab" was still mapped on cpu:0'),
    expect.stringMatching(/^ {2}mapped at .*:3$/),
    expect.stringContaining('exitData'),
    '',
  ]);
});

test('a value other than 1, strict or 0 is warned of', async () => {
  const { stderr } = await runCode("import 'gpu-offload';", { OFFLOAD_CHECK: 'yes' });
  expect(stderr).toContain('OFFLOAD_CHECK must be 1, strict or 0');
});
