import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runSource } from '../support/child.js';
import { scratchFolder } from '../support/scratch.js';
import { debug, lack, titled } from './gdb.js';

const source = `__device__ float twice(float v) {
  return v * 2;
}
__global__ void plain(float* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    float v = __ldg(a + i);
    a[i] = twice(v);
  }
}
__global__ void waits(float* a, int n) {
  __shared__ float s[64];
  int t = threadIdx.x;
  s[t] = blockIdx.x * 64 + t;
  __syncthreads();
  float v = s[63 - t];
  v += __shfl_xor_sync(~0u, v, 1);
  a[blockIdx.x * 64 + t] = v;
}
__global__ void inStep(float* a, int n) {
  volatile __shared__ float s[64];
  int t = threadIdx.x;
  s[t] = t;
  __syncwarp();
  float v = s[t ^ 1];
  a[blockIdx.x * 64 + t] = v;
}`;

// gdb also opens the module that is not for debugging.
const programFor = (options) => `
  import { getDevice, registerModule } from 'gpu-offload';
  const device = getDevice('cpu');
  await device.launch(registerModule('__global__ void k() {}').kernel('k'), { threads: 1 });
  const module = registerModule(${JSON.stringify({ ...options, debug: true })});
  const a = Float32Array.from({ length: 128 }, (_, i) => i);
  for (const name of ['plain', 'waits', 'inStep']) {
    await device.launch(module.kernel(name), { grid: 2, block: 64 }, a, 128);
  }
  console.log('result ' + a[67]);`;

async function expectSession(options, name, env) {
  const where = 'if threadIdx.x == 3 && blockIdx.x == 1';
  const breaks = [7, 14, 23].map((line) => `break ${name}:${line} ${where}`);
  const seen = await debug(
    programFor(options),
    {
      plain: ['skip -gfile */prelude/*.h', ...breaks, 'run'],
      call: ['step', 'step', 'backtrace 2', 'up', 'info locals'],
      barrier: ['continue', 'next', 'next', 'print s[63]', 'print threadIdx', 'print blockIdx'],
      shuffle: ['step', 'next', 'info locals'],
      fiber: ['backtrace'],
      lockstep: ['continue', 'next', 'step', 'next', 'print v', 'print threadIdx.x'],
      end: ['continue'],
    },
    env,
  );
  expect(seen.plain).toMatch(/plain \(a=0x\w+, n=128\) at .*:7\n7\t +float v = __ldg\(a \+ i\);/);
  expect(seen.call).toMatch(/#0 +twice \(v=67\) at .*:2\n#1 .* in plain \(.*:8\n/);
  expect(seen.call).toContain('v = 67\ni = 67\n');
  expect(seen.barrier).toMatch(
    /\n16\t.*\n\$1 = 127\n\$2 = \{x = 3, y = 0, z = 0\}\n\$3 = \{x = 1, y = 0, z = 0\}\n$/,
  );
  expect(seen.shuffle).toMatch(/^17\t.*\n18\t.*\ns = \{64, 65, .*\nt = 3\nv = 249\n$/);
  expect(seen.fiber).toMatch(/^#0 +waits \(.*runThreads[^\n]*\n$/s);
  expect(seen.fiber).not.toContain('??');
  expect(seen.lockstep).toMatch(/\n26\t.*\n\$4 = 2\n\$5 = 3\n$/);
  expect(seen.end).toMatch(/result 2\n.*exited normally/s);
  expect(seen.stderr).not.toMatch(/Could not|Error/);
  return seen;
}

const hasClang = spawnSync('clang++', ['--version']).status === 0;

describe.skipIf(lack)(titled('gdb stops, steps and shows variables on each path'), () => {
  test('of a string, when its code is cached and its copy is gone', async () => {
    const program = programFor({ source });
    const env = { CXX: 'g++', TMPDIR: scratchFolder(), OFFLOAD_CACHE_DIR: scratchFolder() };
    expect((await runSource(program, { env })).stdout).toBe('result 2\n');
    rmSync(join(env.TMPDIR, `gpu-offload-sources-${process.geteuid()}`), { recursive: true });
    const { plain } = await expectSession({ source }, 'kernel.cu', env);
    expect(plain, 'no compiler may start').not.toContain('fork');
  });

  test('of a file, under the checker', async () => {
    const file = join(scratchFolder(), 'paths.cu');
    writeFileSync(file, source);
    await expectSession({ file }, 'paths.cu', { CXX: 'g++', OFFLOAD_CHECK: 'strict' });
  });

  test.runIf(hasClang)(`of a named string, ${hasClang ? 'by' : 'needs'} clang++`, async () => {
    const env = { CXX: 'clang++', TMPDIR: scratchFolder() };
    await expectSession({ source, name: 'größe.cu' }, 'größe.cu', { ...env, LC_ALL: 'C.UTF-8' });
  });
});
