// What `gpu-offload build` makes where there is an NVIDIA compiler.
import { expect, test } from 'vitest';
import { readBundle } from '../../dist/images/bundle.js';
import { project } from '../cli/project.js';
import { runNode } from '../support/child.js';
import { NVRTC } from '../support/nvidia-compilers.js';

const EITHER_ENGINE = { OFFLOAD_NVRTC_LIBRARY: NVRTC, OFFLOAD_CPU_ENGINE: '' };
const NO_NVIDIA = { OFFLOAD_NVRTC_LIBRARY: '/nonexistent', OFFLOAD_NVCC: '/nonexistent' };
const FORMAT_AT = 16;

const FILES = {
  'include/store.h': '__device__ inline void store(int* x, int value) {\n  *x = value;\n}',
  'k.cu': `#include "include/store.h"
    __global__ void lanes(int* x) {
      int lane;
      asm("mov.u32 %0, %%laneid;" : "=r"(lane));
      store(x + threadIdx.y * blockDim.x + threadIdx.x, lane);
    }`,
  'main.mjs': `import { getDevice } from 'gpu-offload';
    import { lanes } from './k.bundle.mjs';
    const x = new Int32Array(35);
    await getDevice().launch(lanes, { grid: 1, block: [7, 5] }, x);
    console.log(x.slice(30).join());
    await getDevice().launch(lanes, 1, new Int32Array(0)).catch((e) => console.log(e.message));`,
};

test.each([
  ['cpu', 2, { PATH: '', CXX: '' }],
  ['compute_80', 1, {}],
])(
  '--target %s runs on the PTX engine, and names lines but no folder',
  async (target, format, without) => {
    const { build, read, cwd } = project(FILES);
    expect(await build(`k.cu --target ${target}`, EITHER_ENGINE)).toMatchObject({ status: 0 });
    expect(read('k.bundle').readUInt32LE(FORMAT_AT)).toBe(format);
    expect(read('k.bundle').includes(cwd)).toBe(false);
    const env = { ...EITHER_ENGINE, ...NO_NVIDIA, ...without };
    const { stdout } = await runNode(['main.mjs'], { cwd, env });
    expect(stdout).toMatch(
      /^30,31,0,1,2\nKernel lanes failed .* store\.h:2, inlined at k\.cu:5\.\n$/,
    );
  },
);

test('a file with host code builds for a GPU and for the CPU device', async () => {
  const { build, read } = project({
    'k.cu': `#include <iostream>
      __global__ void k(int* x) { *x = 1; }
      int main() { k<<<1, 1>>>(nullptr); }`,
  });
  expect(await build('k.cu --target sm_90 --target cpu', EITHER_ENGINE)).toMatchObject({
    status: 0,
  });
  for (const { kind, manifest } of readBundle(read('k.bundle'), 'k')) {
    expect(manifest.engine).toBe(kind === 'cpu' ? 'ptx' : undefined);
    expect(manifest.kernels).toMatchObject([{ name: 'k', parameters: [{ type: 'int*' }] }]);
  }
});

test('source that only the cxx engine accepts builds as format 1, with one warning', async () => {
  const { build, read } = project({
    'k.cu': '__global__ void k(int* x) { *x = __builtin_popcount(*x); }',
  });
  const { stderr } = await build('k.cu --target cpu', EITHER_ENGINE);
  expect(stderr.match(/^Warning: An NVIDIA GPU would refuse k\.cu/gm)).toHaveLength(1);
  expect(read('k.bundle').readUInt32LE(FORMAT_AT)).toBe(1);
});
