import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  utimesSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';
import { attempt } from '../../dist/base/attempt.js';
import { writeListing } from '../../dist/compiler/source/listing.js';
import { parseModuleOptions } from '../../dist/compiler/source/module-spec.js';
import { expectError, recordWarnings } from '../support/expectations.js';
import { scratchFolder } from '../support/scratch.js';

const source = '__global__ void k(int* x) { *x = 7; }';
const sourceOf = (options) => parseModuleOptions({ source, debug: true, ...options }).source;

async function launch(module) {
  const x = new Int32Array(1);
  await getDevice('cpu').launch(module.kernel('k'), { threads: 1 }, x);
  return x[0];
}

beforeEach(() => void vi.stubEnv('TMPDIR', scratchFolder()));
afterEach(() => vi.unstubAllEnvs());

test('debug is a boolean, for source', async () => {
  const register = (options) => expectError(() => registerModule(options), 'ERR_INVALID_ARGUMENT');
  expect((await register({ source, debug: 1 })).message).toContain('debug must be');
  const images = [Buffer.from('\x7fELF')];
  expect((await register({ images, debug: true })).message).toContain('debug can have no effect');
});

test('a debug module is shared only with one of the same name', () => {
  const keyOf = (options) => parseModuleOptions({ source, ...options }).key;
  expect(keyOf({ debug: false })).toBe(keyOf({ name: 'a.cu' }));
  expect(keyOf({ debug: true })).toBe(keyOf({ debug: true }));
  const keys = [{}, { debug: true }, { debug: true, name: 'a.cu' }].map(keyOf);
  expect(new Set(keys).size).toBe(3);
});

test('the file that a debugger reads is open only while its module is loaded', async () => {
  const openImages = () =>
    readdirSync('/proc/self/fd').filter((name) =>
      attempt(() => readlinkSync(`/proc/self/fd/${name}`).includes('offload-kernels')),
    ).length;
  const module = registerModule({ source, debug: true });
  expect(await launch(module)).toBe(7);
  expect(openImages()).toBe(1);
  module.unregister();
  await expect.poll(openImages).toBe(0);
});

test('a compile error names the source, and not its copy', async () => {
  const module = registerModule({ source: '\n__global__ void k(int* x) { *x = y; }', debug: true });
  const { message } = await expectError(() => launch(module), 'ERR_COMPILE');
  expect(message).toMatch(/^kernel\.cu:2: error.*\n +2 \| __global__/m);
});

test.each(['../../up.cu', '..', '/'])(
  'the copy of a source named %s stays in its folder',
  (name) => {
    const named = sourceOf({ name });
    writeListing(named);
    expect(dirname(named.listing)).toBe(dirname(sourceOf().listing));
    expect(readFileSync(named.listing, 'utf8')).toContain(source);
  },
);

test('a copy goes once it has been unused for a day', () => {
  const [old, used, fresh] = [1, 2, 3].map((n) => sourceOf({ source: `${source}// ${n}` }));
  const past = new Date(Date.now() - 25 * 60 * 60 * 1000);
  [old, used].forEach(writeListing);
  for (const { listing } of [old, used]) utimesSync(dirname(listing), past, past);
  [used, fresh].forEach(writeListing);
  expect([old, used, fresh].map(({ listing }) => existsSync(listing))).toEqual([false, true, true]);
});

test('no copy goes in a folder that others can use, and the module still runs', async () => {
  const root = join(sourceOf().listing, '../..');
  mkdirSync(root);
  chmodSync(root, 0o777);
  const warnings = recordWarnings();
  expect(await launch(registerModule({ source, debug: true, name: 'open.cu' }))).toBe(7);
  expect(readdirSync(root)).toEqual([]);
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringMatching(/cannot list open\.cu.*open to other users/),
  ]);
});
