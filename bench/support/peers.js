// Contenders in other processes. Each checks its own result and prints "ready". After that it
// answers every line on its input with one round's milliseconds for each operation.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { fastestOf } from './compare.js';

const SOURCES = fileURLToPath(new URL('../peers', import.meta.url));
export const INSTALLED = fileURLToPath(new URL('../../build-dev/peers', import.meta.url));

export const absent = (name) => ({
  name,
  skipped: `not installed (bench/peers/install.sh ${name})`,
});
const hasPackage = (name) => existsSync(join(INSTALLED, 'node_modules', name));

export async function start(name, program, args, env) {
  const child = spawn(program, args.map(String), {
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function answer(pattern) {
    const { value = 'nothing' } = await lines.next();
    if (!pattern.test(value)) throw new Error(`${name} failed: it answered ${value}.`);
    return value;
  }
  await answer(/^ready$/);
  return {
    name,
    async measure(request = '') {
      child.stdin.write(`${request}\n`);
      return Number(await answer(/^\d/));
    },
    stop: () => child.stdin.end(),
  };
}

export function compile(compiler, name, flags) {
  mkdirSync(INSTALLED, { recursive: true });
  const program = join(INSTALLED, name);
  const source = join(SOURCES, `${name}.cc`);
  execFileSync(compiler, ['-std=c++20', source, ...flags, '-o', program], { stdio: 'inherit' });
  return program;
}

/** The hand-written loop in peers/<name>.cc, on as many threads as a CPU device has. */
export function cLoop(name, ...args) {
  const program = compile('g++', name, ['-O3', '-march=native', '-fopenmp']);
  return start('C', program, args, { OMP_NUM_THREADS: availableParallelism() });
}

/** LLVM 22's runtime on its host device. `args` are those of peers/libomptarget.cc. */
export function libomptarget(...args) {
  const query = spawnSync('clang++-22', ['-print-resource-dir'], { encoding: 'utf8' });
  if (query.status !== 0) return absent('libomptarget');
  const libraries = join(query.stdout.trim(), '../..');
  if (!existsSync(join(libraries, 'libomptarget.so'))) return absent('libomptarget');
  const target = execFileSync('clang++-22', ['-dumpmachine'], { encoding: 'utf8' }).trim();
  const flags = ['-O2', '-fopenmp', `-fopenmp-targets=${target}`, `-Wl,-rpath,${libraries}`];
  return start('libomptarget', compile('clang++-22', 'libomptarget', flags), args);
}

/** The faster of gpu.js's two software modes. `args` are those of peers/gpu-js.js. */
export async function gpuJs(...args) {
  if (!hasPackage('gpu.js')) return absent('gpu.js');
  const inMode = (mode) =>
    start(`gpu.js ${mode}`, process.execPath, [join(SOURCES, 'gpu-js.js'), mode, ...args]);
  return fastestOf('gpu.js', [await inMode('cpu'), await inMode('webasm')]);
}

/** The webgpu package on Mesa's software device. `args` are those of peers/webgpu.js. */
export function webgpu(...args) {
  const prefix = join(INSTALLED, 'lavapipe');
  const drivers = join(prefix, 'share/vulkan/icd.d');
  if (!hasPackage('webgpu') || !existsSync(drivers)) return absent('webgpu');
  const driver = readdirSync(drivers).find((file) => file.startsWith('lvp'));
  return start('webgpu', process.execPath, [join(SOURCES, 'webgpu.js'), ...args], {
    VK_ICD_FILENAMES: join(drivers, driver),
    LD_LIBRARY_PATH: join(prefix, 'lib'),
    LD_PRELOAD: join(prefix, 'lib/libstdc++.so.6'),
  });
}
