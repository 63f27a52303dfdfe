import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { touch } from '../cuda/toolkit-files.js';
import { standInEnv } from '../drivers/cuda-stand-in.js';
import { ROOT } from '../support/package.js';
import { scratchFolder } from '../support/scratch.js';
import { COMMAND, manifest, run } from './command.js';

const NO_GPU = {
  OFFLOAD_CUDA_LIBRARY: '/missing/libcuda.so.1',
  OFFLOAD_NVRTC_LIBRARY: '/missing/libnvrtc.so.13',
  OFFLOAD_HSA_LIBRARY: '/missing/libhsa-runtime64.so.1',
  OFFLOAD_HIPRTC_LIBRARY: '/missing/libhiprtc.so.6',
  OFFLOAD_CPU_DEVICES: '1',
};

test('the command runs by itself, and tells its version and usage', async () => {
  expect(execFileSync(COMMAND, ['--version'], { encoding: 'utf8' })).toBe(`${manifest.version}\n`);
  expect(await run(['--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Usage/),
  });
});

test.each([
  [[], 'Name a command'],
  [['inf'], 'no command "inf"'],
  [['info', '--yaml'], 'only --json'],
  [['profile', '--trace', 'out.json'], 'Name the program'],
  [['profile', '--tracer', 'app.js'], 'only --trace'],
])('%j is a wrong command line', async (args, message) => {
  expect(await run(args)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('info --json has what is there, and a reason and a fix for the rest', async () => {
  const { status, stdout } = await run(['info', '--json'], { env: NO_GPU });
  const { devices, backends, compilers } = JSON.parse(stdout);
  const missing = (kind, reason, fix) => ({
    kind,
    available: false,
    reason: expect.stringMatching(reason),
    fix: expect.stringMatching(fix),
  });
  expect(status).toBe(0);
  expect(devices).toMatchObject([{ id: 'cpu:0', warpSize: 32 }]);
  expect(backends).toEqual([
    missing('cuda', '/missing/libcuda', 'driver'),
    missing('hsa', '/missing/libhsa', 'ROCm'),
    { kind: 'cpu', available: true },
  ]);
  expect(compilers).toEqual([
    missing('cuda', '/missing/libnvrtc', '^Install it with "npx gpu-offload setup"'),
    missing('hsa', '/missing/libhiprtc', 'ROCm'),
    {
      kind: 'cpu',
      available: true,
      path: expect.stringMatching(/^\//),
      engine: 'cxx',
      hint: expect.stringContaining('insists'),
    },
  ]);
});

test('info says that setup brings the faster engine', async () => {
  const { stdout } = await run(['info'], { env: { ...NO_GPU, OFFLOAD_CPU_ENGINE: '' } });
  expect(stdout).toMatch(
    /engine: cxx\n +The ptx engine is faster, but there is no NVRTC.*gpu-offload setup/,
  );
});

test('info says what an engine that is insisted on lacks', async () => {
  const { stdout } = await run(['info'], { env: { ...NO_GPU, OFFLOAD_CPU_ENGINE: 'ptx' } });
  expect(stdout).toMatch(
    /cpu +missing: The CPU device's PTX engine needs NVRTC.*gpu-offload setup/s,
  );
  const wrong = await run(['info'], { env: { ...NO_GPU, OFFLOAD_CPU_ENGINE: 'fast' } });
  expect(wrong).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('OFFLOAD_CPU_ENGINE must be'),
  });
});

test('info names the toolkit headers that an NVRTC lacks, and points to setup', async () => {
  const env = { ...NO_GPU, ...standInEnv, CUDA_HOME: '', CUDA_PATH: '' };
  const { stdout } = await run(['info'], { env });
  expect(stdout).toMatch(
    /libnvrtc.so\n +missing headers: cuda_fp16.h, .*curand_kernel.h\n +fix: .*gpu-offload setup/,
  );
});

test('info names the NVRTC that compiles, not the first one found', async () => {
  const [broken, sound] = [scratchFolder(), scratchFolder()];
  touch(join(broken, 'libnvrtc.so.12'), 'not a library');
  cpSync(standInEnv.OFFLOAD_NVRTC_LIBRARY, join(sound, 'libnvrtc.so.12'));
  const search = { LD_LIBRARY_PATH: `${broken}:${sound}`, XDG_DATA_HOME: broken };
  const env = { ...NO_GPU, ...search, OFFLOAD_NVRTC_LIBRARY: '', CXX: '/missing/g++' };
  env.STAND_IN_BUILT_INS = join(ROOT, 'test/drivers/nvrtc/built-ins.h');
  const { stdout } = await run(['info', '--json'], { env });
  expect(JSON.parse(stdout).compilers[0].path).toBe(join(sound, 'libnvrtc.so.12'));
});

test('info says how to get a CPU device and its compiler back', async () => {
  const env = { ...NO_GPU, OFFLOAD_CPU_DEVICES: '0', CXX: '/missing/g++' };
  const { status, stdout } = await run(['info'], { env });
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Devices\n +none\n/);
  expect(stdout).toMatch(/cpu +missing: OFFLOAD_CPU_DEVICES is 0.\n +fix: Unset/);
  expect(stdout).toMatch(/cpu +missing: .*\/missing\/g\+\+.*\n +fix: Install g\+\+/);
});
