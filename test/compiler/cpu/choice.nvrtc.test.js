// Which engine the CPU device takes for a source, when nothing insists on one.
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { getDevice, registerModule } from 'gpu-offload';
import { Task } from '../../../dist/base/task.js';
import { createCompiler } from '../../../dist/compiler/compilers.js';
import { parseModuleOptions } from '../../../dist/compiler/source/module-spec.js';
import { writeBundle } from '../../../dist/images/bundle.js';
import { HOST_ARCHITECTURE } from '../../../dist/native/processor.js';
import { run as runCommand } from '../../cli/command.js';
import { runSource } from '../../support/child.js';
import { expectRejection, recordWarnings } from '../../support/expectations.js';
import { NVCC, NVRTC } from '../../support/nvidia-compilers.js';
import { scratchFolder } from '../../support/scratch.js';
import { WATCH_LOADS, watchedCompiler } from './ptx/samples.js';

const device = getDevice('cpu');
const target = { kind: 'cpu', architecture: HOST_ARCHITECTURE };

beforeEach(() => void vi.stubEnv('OFFLOAD_CPU_ENGINE', ''));
afterEach(() => vi.unstubAllEnvs());

const storing = (value, before = '') => `${before}\n__global__ void k(int* x) { *x = ${value}; }`;

async function launch(module, name = 'k') {
  const x = new Int32Array(1);
  await device.launch(module.kernel(name), { grid: 1, block: 1 }, x);
  return x[0];
}

/** Compiles with no cache, and runs kernel k. */
async function outcome(options) {
  const { source } = parseModuleOptions(options);
  const compiled = await new Task(createCompiler(target).compile(source, [])).promise;
  const module = registerModule({ images: [writeBundle([{ ...target, ...compiled }])] });
  const { manifest, warning } = compiled;
  return { value: await launch(module), engine: manifest.engine ?? 'cxx', warning };
}

/** Gives 1 under NVRTC, 2 under nvcc, and 3 on the cxx engine. */
const WHO = `#ifdef __CUDACC_RTC__
  #define WHO 1
  #elif __CUDACC_VER_MAJOR__ == 13
  #define WHO 2
  #else
  #define WHO 3
  #endif`;
const ONLY_CXX = '__device__ int one() { __int128 big = 1; return __builtin_popcountll(big); }';

describe('PTX comes from', () => {
  test('NVRTC, for compute_80', async () => {
    expect(await outcome(storing('WHO * 1000 + __CUDA_ARCH__', WHO))).toEqual({
      value: 1800,
      engine: 'ptx',
    });
  });

  test('nvcc, where there is no NVRTC', async () => {
    vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '/nonexistent');
    expect(await outcome(storing('WHO + uint8_t(INT_MAX)', WHO))).toEqual({
      value: 257,
      engine: 'ptx',
    });
  });

  test('nvcc, where the file holds host code', async () => {
    const source = `#include <iostream>\n${storing('WHO', WHO)}
      int main() { int* x; cudaMalloc(&x, 4); k<<<1, 1>>>(x); std::cout << "done"; }`;
    expect(await outcome(source)).toEqual({ value: 2, engine: 'ptx' });
  });

  test('nowhere with neither, and the cxx engine runs with no warning', async () => {
    vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '/nonexistent').stubEnv('OFFLOAD_NVCC', '/nonexistent');
    expect(await outcome(storing('WHO', WHO))).toEqual({ value: 3, engine: 'cxx' });
  });
});

test('OFFLOAD_CPU_ENGINE insists', async () => {
  vi.stubEnv('OFFLOAD_CPU_ENGINE', 'cxx');
  expect(await outcome(storing('WHO', WHO))).toEqual({ value: 3, engine: 'cxx' });
  vi.stubEnv('OFFLOAD_CPU_ENGINE', 'ptx');
  await expectRejection(outcome(storing('one()', ONLY_CXX)), 'ERR_COMPILE', /kernel\.cu\(1\)/);
});

describe('flags', () => {
  test('of the CPU reach the source, and those of CUDA define nothing', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'first.h'), '#define A 1');
    writeFileSync(join(folder, 'found.h'), '#define B 20');
    const cpu = [
      '-include',
      join(folder, 'first.h'),
      `-I${folder}`,
      '-D',
      'C=300',
      '-DD',
      '-UD',
      '-O1',
      '-Wall',
    ];
    const source = storing(
      'A + B + C',
      '#include <found.h>\n#if defined(D) || defined(E)\n#error\n#endif',
    );
    expect(await outcome({ source, flags: { cpu, cuda: ['-DE'] } })).toEqual({
      value: 321,
      engine: 'ptx',
    });
  });

  test('that only g++ can follow choose the cxx engine', async () => {
    const options = { source: storing('char(-1)'), flags: { cpu: ['-funsigned-char'] } };
    expect(await outcome(options)).toEqual({ value: 255, engine: 'cxx' });
    vi.stubEnv('OFFLOAD_CPU_ENGINE', 'ptx');
    await expectRejection(outcome(options), 'ERR_UNSUPPORTED', /-funsigned-char/);
  });

  test.each([
    [['-arch=sm_90'], 900],
    [['--gpu-architecture', 'compute_89'], 890],
    [['-arch=sm_75'], 800],
  ])('%j of CUDA give __CUDA_ARCH__ %i', async (cuda, value) => {
    expect(await outcome({ source: storing('__CUDA_ARCH__'), flags: { cuda } })).toEqual({
      value,
      engine: 'ptx',
    });
  });
});

describe('what ran on the cxx engine still runs:', () => {
  const branches = (onCpu) =>
    `#ifdef __OFFLOAD_CPU__\n${onCpu}\n#else\n__device__ int one() { return 2; }\n#endif`;

  test.each([
    ['that NVRTC accepts', '__device__ int one() { return 1; }', 'ptx'],
    ['in C++ for the host', ONLY_CXX, 'cxx'],
    [
      'that calls the C library',
      'extern "C" int getpid();\nint one() { return getpid() > 0; }',
      'cxx',
    ],
  ])('a branch for the CPU %s, with no warning', async (_, onCpu, engine) => {
    expect(await outcome(storing('one()', branches(onCpu)))).toEqual({ value: 1, engine });
  });

  test('source that a GPU would refuse, with one warning, also from the cache', async () => {
    const warnings = recordWarnings();
    const source = `${storing('one()', ONLY_CXX)}\ntemplate <int N> __global__ void late(int* x) { *x = N; }`;
    for (const count of [1, 2]) {
      const module = registerModule(source);
      expect([await launch(module), await launch(module, 'late<7>')]).toEqual([1, 7]);
      module.unregister();
      expect(warnings).toHaveLength(count);
    }
    expect(warnings[0].message).toMatch(/^An NVIDIA GPU would refuse kernel\.cu.*kernel\.cu\(1\)/s);
    expect(warnings[1]).toEqual(warnings[0]);
  });

  test('a module that asks for fibers', async () => {
    const options = { source: storing('WHO', WHO), defines: { OFFLOAD_PLAIN_FIBERS: 1 } };
    expect(await outcome(options)).toEqual({ value: 3, engine: 'cxx' });
  });

  test('a module with a C++ compiler that is too old for translated code', async () => {
    vi.stubEnv('CXX', watchedCompiler('-U__GNUC__ -D__GNUC__=10').path);
    expect(await outcome(storing('WHO', WHO))).toEqual({ value: 3, engine: 'cxx' });
  });

  test('a module whose translation the C++ compiler fails on, or dies of', async () => {
    const { source } = parseModuleOptions(storing('WHO', WHO));
    for (const [action, uncacheable] of [
      ['exit 1', undefined],
      ['kill -9 $$', true],
    ]) {
      const script = `#!/bin/sh\ncase "$*" in *prelude/ptx*) ${action};; esac\nexec g++ "$@"\n`;
      const path = join(scratchFolder(), 'c++');
      writeFileSync(path, script, { mode: 0o755 });
      vi.stubEnv('CXX', path);
      const compiled = await new Task(createCompiler(target).compile(source, [])).promise;
      expect(compiled.manifest.fallback).toMatch(/PTX engine failed/);
      expect([compiled.uncacheable, compiled.warning]).toEqual([uncacheable, undefined]);
    }
  });

  test('an instance that is named late, beside tables and the variables of headers', async () => {
    const module = registerModule(`#include <cooperative_groups.h>
      #include <type_traits>
      constexpr int SIZE = 2;
      const int table[SIZE] = {5, 6};
      template <int N> __global__ void late(int* x) { *x = table[*x] * N; }`);
    expect([await launch(module, 'late<1>'), await launch(module, 'late<2>')]).toEqual([5, 10]);
  });
});

test('a kernel that neither engine runs leaves the others on the PTX engine', async () => {
  const texture =
    '__global__ void t(cudaTextureObject_t t, float* x) { *x = tex1Dfetch<float>(t, 0); }';
  expect(await outcome(storing('WHO', `${WHO}\n${texture}`))).toEqual({ value: 1, engine: 'ptx' });
});

test("a mistake gets NVRTC's error, unless the source has a branch for the CPU", async () => {
  await expectRejection(outcome(storing('typo')), 'ERR_COMPILE', /kernel\.cu\(2\): error.*typo/);
  const withHeader = storing('__nv_fp8_e4m3(typo).__x', '#include <cuda_fp8.h>');
  await expectRejection(outcome(withHeader), 'ERR_COMPILE', /kernel\.cu\(2\): error.*typo/);
  const forCpu = storing('typo', `#ifdef __OFFLOAD_CPU__\n${ONLY_CXX}\n#endif`);
  await expectRejection(outcome(forCpu), 'ERR_COMPILE', /for the CPU device:.*typo/s);
});

test('a cached kernel loads neither NVRTC nor the translator, and starts no process', async () => {
  const header = join(scratchFolder(), 'value.h');
  const program = `${WATCH_LOADS}
    const { getDevice, registerModule } = await import('gpu-offload');
    const module = registerModule(${JSON.stringify(storing('VALUE', `#include "${header}"`))});
    const x = new Int32Array(1);
    await getDevice('cpu').launch(module.kernel('k'), 1, x);
    console.log(JSON.stringify({ x: x[0], ...loaded() }));`;
  const compiler = watchedCompiler();
  const run = async (env) =>
    JSON.parse((await runSource(program, { env: { CXX: compiler.path, ...env } })).stdout);
  writeFileSync(header, '#define VALUE 1');
  const neither = { OFFLOAD_NVRTC_LIBRARY: '/nonexistent', OFFLOAD_NVCC: '/nonexistent' };
  expect(await run(neither)).toMatchObject({ x: 1, nvrtc: false });
  // Installing NVRTC takes effect, although the other engine's result is cached.
  expect(await run()).toEqual({ x: 1, workers: 1, translator: false, nvrtc: true });
  const runs = compiler.runs();
  expect(await run()).toEqual({ x: 1, workers: 0, translator: false, nvrtc: false });
  expect(compiler.runs()).toEqual(runs);
  writeFileSync(header, '#define VALUE 2');
  expect(await run()).toMatchObject({ x: 2, nvrtc: true });
});

test('info shows the engine, and where its PTX comes from', async () => {
  const cpuOf = async (env) =>
    JSON.parse((await runCommand(['info', '--json'], { env })).stdout).compilers.at(-1);
  expect(await cpuOf({})).toEqual({
    kind: 'cpu',
    available: true,
    path: expect.any(String),
    engine: 'ptx',
    ptxFrom: realpathSync(NVRTC),
  });
  expect(await cpuOf({ OFFLOAD_NVRTC_LIBRARY: '/nonexistent' })).toMatchObject({
    engine: 'ptx',
    ptxFrom: realpathSync(NVCC),
    hint: expect.stringContaining('gpu-offload setup'),
  });
});
