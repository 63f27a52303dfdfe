// nvcc in NVRTC's place. Its code is made here, but needs a GPU to run.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { candidatesIn } from '../../dist/images/candidates.js';
import { expectRejection } from '../support/expectations.js';
import { scratchFolder } from '../support/scratch.js';
import { compile } from './compile.js';

afterEach(() => vi.unstubAllEnvs());

const KERNELS = `
  __constant__ float weights[4];
  struct Line { float a; short b; };
  namespace ns { template <class T, int N> __global__ void scale(T* x) { *x *= N * weights[0]; } }
  static __global__ void weigh(Line line, const float4* __restrict__ in, bool negate) {}
  #define KERNEL(name) extern "C" __global__ void name(size_t count) {}
  KERNEL(pasted)`;
const HOST = `
  #include <iostream>
  #include <vector>
  int main() {
    std::vector<float> x(4);
    ns::scale<float, 2><<<1, 1>>>(x.data());
    std::cout << cudaDeviceSynchronize();
  }`;

const byName = ({ manifest }) =>
  Object.fromEntries(manifest.kernels.map(({ name, parameters }) => [name, parameters]));

test('a file with host code gives a cubin, with the signatures that NVRTC gives its kernels', async () => {
  const instances = ['ns::scale<double, 3>'];
  const [whole, alone] = await Promise.all(
    [KERNELS + HOST, KERNELS].map((text) => compile(text, { instances })),
  );
  expect(candidatesIn([whole.bytes], {}, 'k')[0].description).toBe('a cubin for sm_80');
  expect(Object.keys(byName(whole)).sort()).toEqual([...instances, 'pasted', 'weigh']);
  expect(byName(whole)).toEqual(byName(alone));
  expect(whole.manifest.variables).toEqual([{ name: 'weights', symbol: 'weights' }]);
});

test('a mistake, and an instance of no template, are named', async () => {
  const typo = await expectRejection(
    compile(`${KERNELS}${HOST}\ntypo;`),
    'ERR_COMPILE',
    /^kernel\.cu\(15\): error/m,
  );
  expect(typo.message).not.toMatch(/<names>|program\.cu/);
  const missing = compile(KERNELS + HOST, { instances: ['ns::shift<int>'] });
  await expectRejection(missing, 'ERR_SYMBOL_NOT_FOUND', /no kernel ns::shift<int>/);
});

test('with no nvcc, the error says that host code needs one', async () => {
  vi.stubEnv('OFFLOAD_NVCC', '/nonexistent');
  await expectRejection(
    compile(KERNELS + HOST),
    'ERR_COMPILE',
    /cannot compile host code.*OFFLOAD_NVCC/s,
  );
});

test('defines and folders reach it as they are, and its headers are dependencies', async () => {
  vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '/nonexistent');
  const root = scratchFolder();
  const folder = join(root, `a, "b" $(touch ${'$'}TMPDIR-ran) 'c'`);
  mkdirSync(folder);
  writeFileSync(join(folder, 'size.h'), '#define SIZE 8');
  const defines = { 'PAIR(a, b)': '{a, b}', TEXT: `"$(touch ${root}/ran), \`x\`"` };
  const text = `#include "size.h"
    static_assert(TEXT[0] == '$' && SIZE == 8, "");
    __global__ void k(int2* x) { *x = PAIR(1, 2); }`;
  const { dependencies, uncacheable } = await compile(text, { defines, includeDirs: [folder] });
  expect([dependencies, uncacheable]).toEqual([[join(folder, 'size.h')], undefined]);
  expect(existsSync(join(root, 'ran'))).toBe(false);
});

test('a GPU that is newer than nvcc gets PTX', async () => {
  vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '/nonexistent');
  const { bytes } = await compile('__global__ void k() {}', { architecture: 'sm_990' });
  expect(candidatesIn([bytes], {}, 'k')[0].description).toBe('PTX for sm_90');
});

test("NVRTC's option for 128-bit integers does not upset it", async () => {
  vi.stubEnv('OFFLOAD_NVRTC_LIBRARY', '/nonexistent');
  const text = '__global__ void k(long long* x) { *x = (__int128(*x) * *x) >> 64; }';
  const compiled = await compile(text, { flags: { cuda: ['--device-int128'] } });
  expect(Object.keys(byName(compiled))).toEqual(['k']);
});
