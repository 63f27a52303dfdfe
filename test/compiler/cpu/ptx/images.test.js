import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { from, getDevice, registerModule } from 'gpu-offload';
import { runBlocking } from '../../../../dist/base/task.js';
import { backendFor } from '../../../../dist/compiler/cpu/ptx/backend.js';
import { parseParameters } from '../../../../dist/compiler/signatures/signature.js';
import { writeBundle } from '../../../../dist/images/bundle.js';
import { HOST_ARCHITECTURE, processorFeatures } from '../../../../dist/native/processor.js';
import { standInEnv } from '../../../drivers/cuda-stand-in.js';
import { sample } from '../../../images/samples.js';
import { runSource } from '../../../support/child.js';
import { expectError } from '../../../support/expectations.js';
import { scratchFolder } from '../../../support/scratch.js';
import { ADD_PARAMS, addPtx, watchedCompiler } from './samples.js';

const device = getDevice('cpu');
afterEach(() => vi.unstubAllEnvs());

async function add(module, options = ADD_PARAMS, name = 'add') {
  const x = Int32Array.of(1, 2, 3);
  await device.launch(module.kernel(name, options), { grid: 1, block: 3 }, 10, x);
  return [...x];
}

describe('the CPU device runs', () => {
  test('PTX text, with kernels by name or symbol, and variables by name', async () => {
    const module = registerModule(addPtx());
    module.global('ns::bias', Int32Array.of(100));
    expect(await add(module)).toEqual([111, 112, 113]);
    expect(await add(module, ADD_PARAMS, '_Z3addiPi')).toEqual([111, 112, 113]);
  });

  test('a PTX file, with variables by symbol', async () => {
    const file = join(scratchFolder(), 'add.ptx');
    writeFileSync(file, addPtx());
    const module = registerModule({ file });
    module.global('_ZN2ns4biasE', Int32Array.of(200));
    expect(await add(module)).toEqual([211, 212, 213]);
  });

  test("a fatbin's PTX, unless it is compressed", async () => {
    const module = registerModule({ images: [sample('ptx.fatbin')] });
    const launches = Int32Array.of(4);
    module.global('tally::launches', launches);
    await device.launch(module.kernel('count'), { grid: 1, block: 1 });
    await device.update(from(launches));
    expect(launches[0]).toBe(5);
    const compressed = registerModule({ images: [sample('compressed.fatbin')] });
    await expectError(() => device.load(compressed), 'ERR_INVALID_IMAGE', /not compressed/);
  });

  test("a bundle's compute_ entry, with its signatures", async () => {
    const parameters = parseParameters(['int value', 'int* x']);
    const manifest = { kernels: [{ name: 'add', symbol: '_Z3addiPi', parameters }], variables: [] };
    const entry = { kind: 'cuda', architecture: 'compute_80', bytes: Buffer.from(addPtx()) };
    const module = registerModule({ images: [writeBundle([{ ...entry, manifest }])] });
    expect(await add(module, {})).toEqual([11, 12, 13]);
    const wrong = () => device.launch(module.kernel('add'), 1, 1, new Float32Array(1));
    await expectError(wrong, 'ERR_INVALID_ARGUMENT', /int\* x/);
  });

  test('the PTX that is nearest to its own architecture', async () => {
    const images = [52, 86, 120].map((sm) => addPtx({ sm, extra: sm }));
    expect(await add(registerModule({ images }))).toEqual([97, 98, 99]);
  });

  test('source rather than PTX, unless that has no compiler', async () => {
    const source = '__global__ void add(int value, int* x) { x[threadIdx.x] = value; }';
    vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '/nonexistent').stubEnv('OFFLOAD_CPU_ENGINE', '');
    expect(await add(registerModule({ images: [addPtx(), source] }))).toEqual([10, 10, 10]);
    vi.stubEnv('OFFLOAD_CPU_ENGINE', 'ptx');
    expect(await add(registerModule({ images: [addPtx(), source] }))).toEqual([11, 12, 13]);
  });
});

test('params must be given, and must fit the PTX', async () => {
  const ptx = addPtx();
  const launch = (options) => add(registerModule(ptx), options);
  await expectError(() => launch({}), 'ERR_INVALID_ARGUMENT', /Give its types/);
  for (const params of [['int'], ['long', 'int*'], ['int', 'int*', 'int']]) {
    await expectError(() => launch({ params }), 'ERR_INVALID_ARGUMENT', /of \[4, 8\] bytes/);
  }
});

test.each([
  ['a missing comma', (ptx) => ptx.replace('%r1, %tid.x', '%r1 %tid.x'), /line 11\b/],
  ['an unknown register', (ptx) => ptx.replace('%r2, %r2, %r3', '%r2, %r2, %r9'), /line 17\b/],
  ['a NUL', (ptx) => ptx.replace('ret', 'r\0t'), /NUL.*line 20\b/],
  ['no end', (ptx) => ptx.slice(0, ptx.indexOf('mul.wide') + 3), /\{ of line 6, at line 12\b/],
  ['a stray brace', (ptx) => `${ptx}/*\n*/ }`, /closes nothing, at line 24\b/],
  ['no target', (ptx) => `\n${ptx.replace('.target', '.tar')}`, /\.target, at line 2\b/],
])('PTX with %s is refused with its line', async (_, damage, message) => {
  const module = registerModule({ images: [Buffer.from(damage(addPtx()))] });
  await expectError(() => device.load(module), 'ERR_INVALID_IMAGE', message);
});

describe('OFFLOAD_CPU_ENGINE', () => {
  const source = '__global__ void add(int value, int* x) { x[threadIdx.x] = -value; }';

  test('as cxx refuses PTX', async () => {
    vi.stubEnv('OFFLOAD_CPU_ENGINE', 'cxx');
    await expectError(() => add(registerModule(addPtx())), 'ERR_INVALID_IMAGE', /Unset it/);
  });

  test('as ptx needs an NVIDIA compiler for source', async () => {
    vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '/nonexistent');
    const message = /PTX engine needs NVRTC.*gpu-offload setup.*No usable nvcc/s;
    await expectError(() => add(registerModule(source)), 'ERR_NO_COMPILER', message);
  });

  test('as anything else is an error', async () => {
    vi.stubEnv('OFFLOAD_CPU_ENGINE', 'PTX');
    for (const text of [source, addPtx()]) {
      await expectError(() => add(registerModule(text)), 'ERR_INVALID_ARGUMENT', /"ptx", "cxx"/);
    }
  });

  test("unset never runs the stand-in NVRTC's empty kernels", async () => {
    const program = `import { getDevice, registerModule } from 'gpu-offload';
      const x = new Int32Array(1);
      await getDevice('cpu').launch(registerModule('${source}').kernel('add'), 1, 7, x);
      console.log(x[0]);`;
    const env = { ...standInEnv, OFFLOAD_CPU_ENGINE: '' };
    expect(await runSource(program, { env })).toMatchObject({ stdout: '-7\n', stderr: '' });
  });
});

describe('the C++ compiler', () => {
  const here = { kind: 'cpu', architecture: HOST_ARCHITECTURE };
  const bytesWith = (flags, target = here) => runBlocking(backendFor(target, flags)).vectorBytes;

  test('gets the widest vectors that the processor and its options allow', ({ skip }) => {
    skip(!processorFeatures().includes('avx2'), 'this processor has no AVX2');
    expect(bytesWith([])).toBe(processorFeatures().includes('avx512vl') ? 64 : 32);
    expect(bytesWith(['-mno-avx512f'])).toBe(32);
    expect(bytesWith(['-march=haswell'])).toBe(32);
    expect(bytesWith(['-mno-avx2'])).toBe(16);
    expect(bytesWith(['-mno-fma'])).toBe(16);
    expect(bytesWith([], { ...here, aheadOfTime: true, features: ['avx2', 'fma'] })).toBe(32);
    expect(bytesWith([], { ...here, aheadOfTime: true, features: [] })).toBe(16);
    vi.stubEnv('CXX', 'g++ -march=x86-64');
    expect(bytesWith([])).toBe(16);
  });

  test('is refused if it is too old', async () => {
    vi.stubEnv('CXX', watchedCompiler('-U__GNUC__ -D__GNUC__=9').path);
    await expectError(
      () => add(registerModule(addPtx())),
      'ERR_NO_COMPILER',
      /11 or later.*version 9/,
    );
  });
});

test('OFFLOAD_PTX_DUMP gets the PTX, the passes and the C++, which the interpreter changes', async () => {
  const ptx = addPtx();
  const dumped = async (interpreted) => {
    const folder = join(scratchFolder(), 'dumps');
    vi.stubEnv('OFFLOAD_PTX_DUMP', folder).stubEnv('OFFLOAD_PTX_PASSES', 'all');
    vi.stubEnv('OFFLOAD_PTX_INTERPRETED', interpreted);
    const module = registerModule({ source: ptx, name: 'a/sum' });
    expect(await add(module)).toEqual([11, 12, 13]);
    module.unregister();
    const names = readdirSync(folder).sort();
    expect(names.map((name) => name.replace(/\.\w+\./, '.'))).toEqual([
      'sum.cc',
      'sum.passes',
      'sum.ptx',
    ]);
    return names.map((name) => readFileSync(join(folder, name), 'utf8'));
  };
  const [[fast, , text], [slow]] = [await dumped('0'), await dumped('1')];
  expect(text).toBe(ptx);
  expect(slow).not.toBe(fast);
});
