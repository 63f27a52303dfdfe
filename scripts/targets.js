// What can be built. Each function returns at once when its inputs are as they were last time.
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { filesIn, jobs, requirePrograms, run } from './project.js';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Runs `action` unless `output` was made from the same bytes, by this Node, in this place. */
function whenChanged(title, inputs, output, action) {
  const hash = createHash('sha256').update(process.version + process.cwd());
  for (const file of filesIn(...inputs, 'package-lock.json', 'scripts/targets.js')) {
    hash.update(`\0${file}\0`).update(readFileSync(file));
  }
  const digest = hash.digest('hex');
  const stamp = join(dirname(output), '.inputs');
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  console.error(`Building ${title}...`);
  rmSync(stamp, { force: true });
  action();
  writeFileSync(stamp, digest);
}

export function installDependencies() {
  const folder = lstatSync('node_modules', { throwIfNoEntry: false });
  // A link leads to another checkout's packages, which are not ours to replace.
  if (folder?.isSymbolicLink()) return;
  const record = 'node_modules/.package-lock.json';
  const installed = existsSync(record) ? readJson(record).packages : undefined;
  const isInstalled = ([path, { version, optional }]) =>
    path === '' || optional || installed?.[path]?.version === version;
  if (Object.entries(readJson('package-lock.json').packages).every(isInstalled)) return;
  console.error('Installing dependencies...');
  const command = installed ? ['install', '--no-save'] : ['ci'];
  run('npm', [...command, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

export function buildAddon() {
  const inputs = ['native', 'binding.gyp', 'scripts/native-sources.js'];
  whenChanged('the addon', inputs, 'build/Release/gpu_offload.node', () => {
    requirePrograms('Building the addon', 'make', ...(process.env.CXX ? [] : ['g++']));
    // Most installations of Node come with its headers, which saves node-gyp a download.
    const prefix = resolve(process.execPath, '../..');
    const hasHeaders = existsSync(join(prefix, 'include/node/common.gypi'));
    const headers = hasHeaders ? [`--nodedir=${prefix}`] : [];
    run('node-gyp', ['configure', 'build', `--jobs=${jobs}`, '--loglevel=error', ...headers]);
  });
}

export function buildLibrary() {
  whenChanged(
    'the library',
    ['lib', 'native/cpu/prelude', 'tsconfig.json', 'scripts/bundle.js', 'scripts/internals.js'],
    'dist/types.js',
    () => {
      // tsc would leave the output of a source that is gone.
      rmSync('dist', { recursive: true, force: true });
      run('tsc', []);
      run(process.execPath, ['scripts/bundle.js']);
    },
  );
}

function cmakeJs(command, folder, ...args) {
  requirePrograms('This build', 'cmake');
  run('cmake-js', [command, `--out=${folder}`, `--parallel=${jobs}`, '--log-level=error', ...args]);
}

export function buildStandIns() {
  const inputs = ['test/drivers', 'native', 'CMakeLists.txt'];
  whenChanged('the driver stand-ins', inputs, 'build-dev/CMakeCache.txt', () => {
    cmakeJs('build', 'build-dev');
  });
}

/** Needs ROCm's packages in build-dev/vendor. */
export function buildAmdStandIns() {
  cmakeJs('build', 'build-dev', '--target=amd_stand_ins');
}

/** Writes build-dev/compile_commands.json, for clang-tidy and editors. */
export function configureDeveloperBuild() {
  cmakeJs('configure', 'build-dev');
}

/** `sanitizer` is 'address', 'thread' or none. Returns the value for GPU_OFFLOAD_PREBUILD. */
export function buildDeveloperAddon(sanitizer) {
  const folder = join('build-dev', sanitizer ?? '');
  const options = sanitizer ? [`--CDOFFLOAD_SANITIZER=${sanitizer}`] : [];
  cmakeJs('build', folder, '--target=gpu_offload', ...options);
  return resolve(folder);
}
