import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { runNode } from '../support/child.js';
import { linkPackageInto, ROOT } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';
import { run } from './command.js';

/** Its second line uploads an array that nothing uses. */
const START = `import { getDevice, to } from 'gpu-offload';
  await getDevice().enterData(to(new Uint8Array(1000), { name: 'idle' }));\n`;

function projectWith(code) {
  const cwd = scratchFolder();
  linkPackageInto(cwd);
  writeFileSync(join(cwd, 'app.mjs'), code);
  return cwd;
}

const eventsIn = (file) => JSON.parse(readFileSync(file, 'utf8')).traceEvents;

test('the program gets its arguments and its own output, and is the main module', async () => {
  const cwd = projectWith(`
    const isMain = process.argv[1] === import.meta.filename;
    const leftovers = [...Object.keys(process.env), ...process.execArgv].filter((word) => /OFFLOAD_PROFILE|preload/.test(word));
    console.log(JSON.stringify([isMain, process.argv.slice(2), leftovers]));`);
  expect(await run(['profile', 'app.mjs', '--trace', 'a b', '--help'], { cwd })).toEqual({
    status: 0,
    stdout: '[true,["--trace","a b","--help"],[]]\n',
    stderr: expect.stringMatching(/0 operations[^]*Nothing used a device/),
  });
});

test.each([
  ['sets its exit code', 'process.exitCode = 5;', 5],
  ['calls process.exit', 'process.exit(7);', 7],
  ['throws', "throw new Error('oops');", 1],
  ['is interrupted', "process.kill(process.pid, 'SIGINT'); setInterval(() => {}, 1000);", 130],
  [
    'handles a signal itself',
    "process.on('SIGTERM', () => process.exit(9)); process.kill(process.pid); setInterval(() => {}, 1000);",
    9,
  ],
])('a program that %s gets its report, its trace and its status', async (_, ending, status) => {
  const cwd = projectWith(START + ending);
  const result = await run(['profile', '--trace=trace.json', 'app.mjs'], { cwd });
  expect(result).toMatchObject({ status, stdout: '' });
  expect(result.stderr).toMatch(/1 kB +- +enterData +app.mjs:2\n/);
  expect(eventsIn(join(cwd, 'trace.json')).map(({ name }) => name)).toContain('upload idle');
  if (status !== 130) expect(result.stderr).toContain('app.mjs:2: unused transfer (1 time, 1 kB');
});

test('a program with its own copy of the package is profiled too', async () => {
  const cwd = scratchFolder();
  const addons = ['build/Release/gpu_offload.node', 'prebuilds'];
  const addon = addons.find((path) => existsSync(join(ROOT, path)));
  const packages = ['node_modules/node-gyp-build', 'node_modules/@msgpack'];
  for (const path of ['package.json', 'dist/entry', 'dist/bundle', addon, ...packages]) {
    cpSync(join(ROOT, path), join(cwd, 'node_modules/gpu-offload', path), { recursive: true });
  }
  writeFileSync(join(cwd, 'app.mjs'), START);
  const { status, stderr } = await run(['profile', 'app.mjs'], { cwd });
  expect(stderr).toMatch(/1 kB +- +enterData +app.mjs:2\n/);
  expect(status).toBe(0);
});

test("the main thread joins a profile that an earlier release's command announced", async () => {
  const own = (path) => JSON.stringify(pathToFileURL(join(ROOT, 'dist/profile', path)));
  const cwd = projectWith(`
    import { setEnvironmentData } from 'node:worker_threads';
    import { Counters } from ${own('counters.js')};
    import { readReport } from ${own('report.js')};
    const counters = new Counters();
    setEnvironmentData('gpu-offload profile 1', { memory: counters.memory, origin: 0 });
    const { getDevice, to } = await import('gpu-offload');
    await getDevice().enterData(to(new Uint8Array(1000)));
    process.on('exit', () => console.log(readReport(counters, 0).sites[0]?.call));`);
  const { stdout } = await runNode([join(cwd, 'app.mjs')]);
  expect(stdout).toBe('enterData\n');
});

test('a program that is killed leaves a valid trace', async () => {
  const cwd = projectWith(`${START}
    for (let i = 0; i < 1000; i++) getDevice().queue.update();
    process.kill(process.pid, 'SIGKILL');`);
  const result = await run(['profile', '--trace', 'trace.json', 'app.mjs'], { cwd });
  expect(result).toMatchObject({ status: 137, stderr: expect.stringContaining('SIGKILL') });
  expect(eventsIn(join(cwd, 'trace.json')).length).toBeGreaterThan(100);
});

test('a signal ends a program that never yields, but not one that is busy handling it', async () => {
  const statusOf = (code) => run(['profile', 'app.mjs'], { cwd: projectWith(code) });
  const signal = "process.kill(process.ppid, 'SIGTERM');";
  // Longer than a program with no listener is given.
  const busy = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3500)';
  const [spinning, handling] = await Promise.all([
    statusOf(`${signal} for (;;);`),
    statusOf(`process.once('SIGTERM', () => { ${busy}; process.exit(9); });
      ${signal} setInterval(() => {}, 1000);`),
  ]);
  expect(spinning).toMatchObject({ status: 143, stderr: expect.stringContaining('did not yield') });
  expect(handling).toMatchObject({
    status: 9,
    stderr: expect.stringContaining('gpu-offload profile:'),
  });
});

test('a CommonJS program starts as it would alone, and so do its forks', async () => {
  const cwd = scratchFolder();
  writeFileSync(
    join(cwd, 'app.cjs'),
    `Promise.resolve().then(() => console.log('promise'));
    process.nextTick(() => console.log('tick', require.main === module));
    if (!process.send) setImmediate(() => require('node:child_process').fork(__filename));`,
  );
  const { stdout, stderr } = await run(['profile', 'app.cjs'], { cwd });
  expect(stdout).toBe('tick true\npromise\n'.repeat(2));
  expect(stderr.match(/gpu-offload profile:/g)).toHaveLength(1);
});

test.each([
  [['absent.mjs'], 1, /no program .*absent.mjs/],
  [['--trace', 'absent/trace.json', 'app.mjs'], 1, /cannot be written to .*absent\/trace.json/],
  [['--trace', 'app.mjs', 'app.mjs'], 2, /would overwrite/],
])('profile %j is refused before anything runs', async (args, status, message) => {
  const cwd = projectWith("import fs from 'node:fs'; fs.writeFileSync('ran', '');");
  const stderr = expect.stringMatching(message);
  expect(await run(['profile', ...args], { cwd })).toEqual({ status, stdout: '', stderr });
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});

test('lines are those of the source that a source map names', async () => {
  // The second line comes from line 41.
  const map = { version: 3, sources: ['app.ts'], names: [], mappings: 'AAAA;AAwCA' };
  const url = `data:application/json;base64,${btoa(JSON.stringify(map))}`;
  const cwd = projectWith(`${START}//# ${'sourceMappingURL'}=${url}`);
  const { stderr } = await run(['profile', 'app.mjs'], { cwd });
  expect(stderr).toContain('  app.ts:41: unused transfer');
});

test('a worker counts, though it is terminated, and so does its use of what another thread uploaded', async () => {
  const trace = join(scratchFolder(), 'trace.json');
  const { status, stderr } = await run([
    'profile',
    '--trace',
    trace,
    'test/profile/programs/workers.js',
  ]);
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/^ +3 .* 1.2 kB +1.2 kB +cpu:0 +add$/m);
  expect(stderr.match(/(?<=workers.js:\d+: )[a-z ]+\(\d+/g).sort()).toEqual([
    'repeated allocation (2',
    'round trip (2',
  ]);
  const events = eventsIn(trace);
  const { tid } = events.find(({ args }) => args?.name === 'cpu:0 queue 1 (worker 1)');
  expect(events.filter((event) => event.tid === tid && event.name === 'add')).toHaveLength(3);
});

test.each([
  ['heat', (out) => ['examples/heat.js', '--size=101', '--steps=21', `--out=${out}`]],
  ['Piscina', () => ['examples/piscina/main.js']],
])('the %s example has no waste and no mistake', async (_, argsFor) => {
  const args = argsFor(join(scratchFolder(), 'heat.png'));
  const { status, stderr } = await run(['profile', ...args], { env: { OFFLOAD_CHECK: '1' } });
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/By kernel[^]*No waste found/);
  expect(stderr).not.toContain('gpu-offload check');
});
