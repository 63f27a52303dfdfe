// The kit, unpacked in an empty folder, with no Node or npm on the PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { portabilityProblems } from '../../scripts/portability.js';
import { ROOT } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';

const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'offload-test-')));
const folder = join(home, "a user's folder");
const [kit, programs] = [join(folder, 'gpu-kit'), join(home, 'bin')];
const HIDDEN = /^(?:node|nodejs|npm|npx|python.*|compute-sanitizer)$/;
const SMALL = ['--', '--size=40', '--steps=10'];

/** The kit takes the stand-in for a real GPU when it has another name. */
const AS_IF_REAL = {
  OFFLOAD_CUDA_LIBRARY: join(home, 'libcuda.so.1'),
  OFFLOAD_NVRTC_LIBRARY: join(kit, 'project/build-dev/drivers/libnvrtc.so'),
};

function linkPrograms() {
  const paths = process.env.PATH.split(delimiter)
    .filter((place) => fs.existsSync(place) && !place.includes('node_modules'))
    .flatMap((place) => fs.readdirSync(place).map((name) => join(place, name)));
  fs.mkdirSync(programs);
  for (const [name, path] of new Map(paths.reverse().map((path) => [basename(path), path]))) {
    if (!HIDDEN.test(name)) fs.symlinkSync(path, join(programs, name));
  }
}

const canPack = portabilityProblems(process.execPath, []).length === 0;
beforeEach(({ skip }) =>
  skip(!canPack, 'this Node is tied to this system, so no kit can carry it'),
);

beforeAll(() => {
  if (!canPack) return;
  const pack = ['--prefix', ROOT, 'run', 'kit', '--', relative(home, folder)];
  execFileSync('npm', pack, { cwd: home, stdio: 'pipe' });
  execFileSync('tar', ['-xf', 'gpu-kit.tar.xz'], { cwd: folder });
  linkPrograms();
  fs.symlinkSync(join(kit, 'project/build-dev/drivers/libcuda.so.1'), join(home, 'libcuda.so.1'));
}, 600_000);
afterAll(() => fs.rmSync(home, { recursive: true, force: true }));

function start(args, variables) {
  const cwd = scratchFolder();
  const env = {
    PATH: programs,
    CUDA_HOME: '/nowhere',
    OFFLOAD_CUDA_LIBRARY: '/nowhere/libcuda.so.1',
    OFFLOAD_HSA_LIBRARY: '/nowhere/rocr.so',
    ...variables,
  };
  const child = spawn(join(kit, 'run'), ['--logs', 'my logs', ...args], { cwd, env });
  const log = (name) => fs.readFileSync(join(cwd, 'my logs', `${name}.log`), 'utf8');
  const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]).then(
    ([[status], stdout, stderr]) => ({ status, stdout, stderr, log }),
  );
  return { child, log, ended };
}

const run = (args, variables) => start(args, variables).ended;

async function runWell(args, variables) {
  const result = await run(args, variables);
  expect(result.status, result.stdout + result.stderr).toBe(0);
  return result;
}

/** The variables for a machine whose compute-sanitizer is this shell script. */
function withSanitizer(script) {
  const toolkit = scratchFolder();
  fs.mkdirSync(join(toolkit, 'bin'));
  const source = `#!/bin/sh\n[ "$1" = --version ] && exit\n${script}`;
  fs.writeFileSync(join(toolkit, 'bin/compute-sanitizer'), source, { mode: 0o755 });
  return { ...AS_IF_REAL, CUDA_HOME: toolkit };
}

const HANGS = 'sleep 1000 & echo "child $!"; wait';

async function expectChildGone(log) {
  const status = `/proc/${/^child (\d+)/m.exec(log)[1]}/status`;
  const isAlive = () => fs.existsSync(status) && !/State:\sZ/.test(fs.readFileSync(status, 'utf8'));
  await expect.poll(isAlive, { timeout: 20_000 }).toBe(false);
}

test('it is under 56 MiB, and no program in it knows of this checkout', () => {
  expect(fs.statSync(join(folder, 'gpu-kit.tar.xz')).size).toBeLessThan(56 * 2 ** 20);
  const knowing = fs
    .readdirSync(kit, { recursive: true })
    .map((name) => join(kit, name))
    .filter((path) => fs.statSync(path).isFile() && fs.readFileSync(path).includes(ROOT));
  expect(knowing).toEqual([]);
});

test.each([
  ['cpu:0', [], { OFFLOAD_DEVICE: 'cpu' }],
  ['cuda:0', ['--stand-in'], {}],
])('the main job runs on %s', async (id, options, variables) => {
  const { log } = await runWell([...options, 'start', ...SMALL], variables);
  expect(log('start')).toMatch(new RegExp(`Device: +${id} [^]*agrees with JS`));
  expect(log('summary')).toMatch(new RegExp(`^On ${id} .*\nstart +passed`));
});

test('the selftest, the benchmarks and some tests run over the stand-in', async () => {
  const { log } = await runWell(['--stand-in', 'selftest', 'bench']);
  expect(log('summary')).toMatch(/no real GPU.*\nselftest +passed.*\nbench +passed/);
  expect(log('bench')).toMatch(/elapsedSince.*: ran/);
  // These two import packages of their own.
  const files = ['examples/heat', 'threads/death'];
  const tests = await runWell(['--stand-in', 'test', '--', ...files, '-t', 'heat|in update']);
  expect(tests.log('test')).toMatch(/✓.*heat example on cuda:0[^]*Test Files +2 passed/);
});

test('a test run that finds no test fails', async () => {
  const { status, log } = await run(['--stand-in', 'test', '--', 'no-such-file']);
  expect([status, log('summary')]).toEqual([1, expect.stringMatching(/test +FAILED/)]);
});

test('with no GPU every step fails, and says why', async () => {
  const { status, log } = await run([]);
  const failures = log('summary').match(/^\w+(?= +FAILED.*\n.*no device "gpu".*\/nowhere)/gm);
  expect(failures).toEqual(['selftest', 'start', 'test', 'bench', 'sanitize']);
  expect(status).toBe(1);
});

test('a step that is named fails on a device that it does not suit', async () => {
  const { status, log } = await run(['test', 'sanitize'], { OFFLOAD_DEVICE: 'cpu' });
  expect(log('summary')).toMatch(/test +FAILED.*\n.*needs a GPU[^]*sanitize +FAILED.*\n.*real/);
  expect(status).toBe(1);
});

test.each([
  [['tests'], 'No step is called "tests"'],
  [['--limit', 'soon'], '--limit takes whole seconds'],
  [['start', 'test', '--', '-t'], 'need one step'],
  [['--logs', '/dev/null/logs'], 'ENOTDIR'],
])('%j is refused', async (args, message) => {
  const stderr = expect.stringContaining(message);
  expect(await run(args)).toMatchObject({ status: 2, stdout: '', stderr });
});

test('a missing tool is named, and is no pass', async () => {
  const noNvrtc = {
    ...AS_IF_REAL,
    OFFLOAD_NVRTC_LIBRARY: '/nowhere/libnvrtc.so',
    OFFLOAD_NVCC: '/nowhere/nvcc',
  };
  const { status, log } = await run(['sanitize', 'selftest'], noNvrtc);
  expect(log('summary')).toMatch(/sanitize +FAILED[^]*compute-sanitizer is not on the PATH/);
  expect(log('summary')).toMatch(/selftest +INCOMPLETE.*\n.*no compiler for cuda/);
  expect(status).toBe(1);
});

test('the sanitizer step passes when nothing is found', async () => {
  const { log } = await runWell(['sanitize'], withSanitizer('exit 0'));
  expect(log('summary')).toMatch(/sanitize +passed/);
});

test("the sanitizer's programs run, and one finding fails the step", async () => {
  const script = 'tool=$3; shift 3; "$@" && echo "ran $tool"; [ $tool != --tool=initcheck ]';
  const { status, log } = await run(['sanitize'], withSanitizer(script));
  const tools = [...Array(4).fill('memcheck'), 'initcheck', 'racecheck', 'synccheck'];
  expect(log('sanitize').match(/(?<=^ran --tool=).*/gm)).toEqual(tools);
  expect([status, log('summary')]).toEqual([1, expect.stringMatching(/sanitize +FAILED/)]);
});

test('a step that runs out of time is killed with its children, and the next one starts', async () => {
  const { status, log } = await run(['--limit=3', 'sanitize', 'start'], withSanitizer(HANGS));
  expect(log('summary')).toMatch(/sanitize +FAILED.*\n.*stopped after 3 s\.\nstart /);
  expect(status).toBe(1);
  await expectChildGone(log('sanitize'));
});

test('the log is written as a step goes, and an interrupted run leaves no process', async () => {
  const { child, log, ended } = start(['sanitize'], withSanitizer(HANGS));
  await expect.poll(() => log('sanitize'), { timeout: 60_000 }).toMatch(/^child \d+\n/m);
  child.kill('SIGINT');
  expect((await ended).status).toBe(130);
  await expectChildGone(log('sanitize'));
});
