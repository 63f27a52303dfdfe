// What `debug` does where there is an NVRTC or an nvcc.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Task } from '../../dist/base/task.js';
import { createCompiler } from '../../dist/compiler/compilers.js';
import { parseModuleOptions } from '../../dist/compiler/source/module-spec.js';
import { readElf } from '../../dist/images/elf.js';
import { HOST_ARCHITECTURE } from '../../dist/native/processor.js';
import { scratchFolder } from '../support/scratch.js';
import { debug, lack, titled } from './gdb.js';

const CPU = { kind: 'cpu', architecture: HOST_ARCHITECTURE };
const PLAIN = '__global__ void k(int* x) { *x = 7; }';
const WITH_PTX = `__global__ void k(int* x) {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  x[threadIdx.x] = lane + 7;
}`;

function compile(options, target = CPU, instances = []) {
  const { source } = parseModuleOptions({ debug: true, ...options });
  return new Task(createCompiler(target).compile(source, instances)).promise;
}

beforeEach(() => void vi.stubEnv('OFFLOAD_CPU_ENGINE', '').stubEnv('TMPDIR', scratchFolder()));
afterEach(() => vi.unstubAllEnvs());

test('a debug module takes the cxx engine', async () => {
  const { manifest, warning } = await compile({ source: PLAIN });
  expect([manifest.engine, warning]).toEqual([undefined, undefined]);
});

test.each([
  ['a kernel', WITH_PTX, /Kernel k uses inline PTX/],
  [
    'the source',
    `#ifndef __CUDACC_RTC__\n#error needs NVRTC\n#endif\n${PLAIN}`,
    /does not compile/,
  ],
])('it takes the ptx engine, with a warning, if the other refuses %s', async (_, source, why) => {
  const { manifest, warning } = await compile({ source });
  expect(manifest.engine).toBe('ptx');
  expect(warning).toContain('lines but no variables');
  expect(warning).toMatch(why);
});

test('a mistake that both engines refuse is an error', async () => {
  const source = PLAIN.replace('7', 'missing');
  await expect(compile({ source })).rejects.toMatchObject({ code: 'ERR_COMPILE' });
});

test.skipIf(lack).each(['', 'strict'])(
  titled('gdb stops at a line on the ptx engine, with OFFLOAD_CHECK=%s'),
  async (OFFLOAD_CHECK) => {
    const program = `
    import { getDevice, registerModule } from 'gpu-offload';
    const module = registerModule(${JSON.stringify({ source: WITH_PTX, debug: true })});
    const x = new Int32Array(32);
    await getDevice('cpu').launch(module.kernel('k'), { grid: 1, block: 32 }, x);
    console.log('result ' + x);`;
    const steps = { stop: ['break kernel.cu:4', 'run'], end: ['delete', 'continue'] };
    const seen = await debug(program, steps, { OFFLOAD_CHECK });
    expect(seen.stop).toMatch(/kernel\.cu:4\n4\t +x\[threadIdx\.x\] = lane \+ 7;/);
    expect(seen.end).toContain('result 7,8,9,10,');
  },
);

test.each([
  ['NVRTC', {}],
  ['nvcc', { OFFLOAD_NVRTC_LIBRARY: '/nonexistent' }],
])('%s describes the variables in a cubin', async (_, env) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const source = `${PLAIN} template <class T> __global__ void t(T* x) { T localName = x[1]; *x = localName; }`;
  const target = { kind: 'cuda', architecture: 'sm_80' };
  for (const cuda of [[], ['-G'], ['-lineinfo']]) {
    const { bytes, manifest } = await compile({ source, flags: { cuda } }, target, ['t<float>']);
    const info = readElf(bytes, 'cubin').sections.find(({ name }) => name === '.debug_info');
    expect(Buffer.from(info.bytes).includes('localName')).toBe(true);
    const types = manifest.kernels.map(({ parameters }) => parameters[0].type);
    expect(types.sort()).toEqual(['float*', 'int*']);
  }
});
