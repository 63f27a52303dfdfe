// An entry of the disk cache must not outlive the code that wrote it.
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { COMPILER_RELEASE } from '../../dist/compiler/release.js';
import { compilerRelease } from '../../scripts/compiler-release.js';
import { scratchFolder } from '../support/scratch.js';

const ROOT = join(import.meta.dirname, '../..');

afterEach(() => vi.unstubAllEnvs());

function copyOf(...paths) {
  const root = scratchFolder();
  for (const path of paths) fs.cpSync(join(ROOT, path), join(root, path), { recursive: true });
  return root;
}

test('the build puts the digest of its sources in what ships', () => {
  expect(COMPILER_RELEASE).toBe(compilerRelease(ROOT));
  const folder = join(ROOT, 'dist/bundle');
  const texts = fs.readdirSync(folder).map((name) => fs.readFileSync(join(folder, name), 'utf8'));
  expect(texts.some((text) => text.includes(COMPILER_RELEASE))).toBe(true);
});

test.each([
  'lib/compiler/nvidia/options.ts',
  'lib/native/layouts/amd-image.ts',
  'lib/images/elf.ts',
  'prelude/core.h',
  'include/gpu-offload/collectives.h',
])('an edit to %s changes the digest', (file) => {
  const root = copyOf('lib', 'prelude', 'include');
  expect(compilerRelease(root)).toBe(compilerRelease(ROOT));
  fs.appendFileSync(join(root, file), '\n');
  expect(compilerRelease(root)).not.toBe(compilerRelease(ROOT));
});

/** The key that a library built with that digest looks up, to compile for `target`. */
function keyFor(target, release) {
  const root = copyOf('dist/base', 'dist/images', 'dist/compiler', 'package.json');
  fs.symlinkSync(join(ROOT, 'dist/native'), join(root, 'dist/native'));
  const text = `export const COMPILER_RELEASE = '${release}';`;
  fs.writeFileSync(join(root, 'dist/compiler/release.js'), text);
  const load = createRequire(join(root, 'dist/index.js'));
  const read = vi.spyOn(load('./compiler/cache/store.js').CacheStore.prototype, 'read');
  const { source } = load('./compiler/source/module-spec.js').parseModuleOptions(';');
  const steps = load('./compiler/compilers.js').compilerFor(target).compile(source, []);
  expect(() => load('./base/task.js').runBlocking(steps)).toThrow(/nonexistent/);
  expect(read).toHaveBeenCalledOnce();
  return read.mock.calls[0][0];
}

test.each([
  { kind: 'cpu', architecture: process.arch === 'x64' ? 'x86_64' : 'aarch64' },
  { kind: 'cuda', architecture: 'sm_80' },
  { kind: 'hsa', architecture: 'gfx942' },
])('the digest is in the key for $kind devices', (target) => {
  // The lookup comes before the compile, so no compiler is needed.
  for (const name of ['CXX', 'OFFLOAD_NVRTC_LIBRARY', 'OFFLOAD_HIPRTC_LIBRARY']) {
    vi.stubEnv(name, '/nonexistent');
  }
  const [first, same, other] = ['a', 'a', 'b'].map((release) => keyFor(target, release));
  expect(same).toBe(first);
  expect(other).not.toBe(first);
});
