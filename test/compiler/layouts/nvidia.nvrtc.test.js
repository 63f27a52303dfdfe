import { describe, expect, test } from 'vitest';
import { runBlocking } from '../../../dist/base/task.js';
import { createCompiler } from '../../../dist/compiler/compilers.js';
import { translateImage } from '../../../dist/compiler/cpu/ptx/image.js';
import { nvccCompiler } from '../../../dist/compiler/nvidia/nvcc/compiler.js';
import { nvrtcCompiler } from '../../../dist/compiler/nvidia/nvrtc.js';
import { writeBundle } from '../../../dist/images/bundle.js';
import { findPtx } from '../../../dist/images/choose.js';
import { compile as withCxx, range } from '../cpu/compile.js';
import { expectHardCases } from './hard-cases.js';
import { expectedReport, outline, randomModule, using } from './support.js';

const CPU = { kind: 'cpu', architecture: process.arch === 'x64' ? 'x86_64' : 'aarch64' };
const GPU = { kind: 'cuda', architecture: 'sm_80' };
const withNvrtc = using(nvrtcCompiler(GPU));

describe.for([
  ['NVRTC', withNvrtc],
  ['nvcc', using(nvccCompiler(GPU))],
])('%s', ([, compile]) => {
  test('describes the hard cases', () => expectHardCases(compile));

  test('lays out random structs as g++ does', () => {
    const { source, structs } = randomModule(range(24));
    const [ours, host] = [compile, withCxx].map((each) => each({ source }).manifest);
    expect(outline(ours)).toEqual(outline(host));
    for (const at of structs.keys()) expectedReport(ours, structs, at);
  });
});

test('the ptx engine describes the hard cases', () => expectHardCases(using(createCompiler(CPU))));

test("a debug build's own macros count, and its flags do not upset the survey", () => {
  const { manifest } = withNvrtc({
    source: `struct S { int n;
      #if defined(__CUDACC_DEBUG__)
        int more;
      #endif
      };
      __global__ void k(S s) {}`,
    debug: true,
    flags: { cuda: ['-arch=sm_80', '-w', '--dopt=on'] },
  });
  expect(outline(manifest).S).toBe('8/4 { 0: int n; 4: int more; }');
});

test('an endless chain of templates ends in an opaque one', () => {
  const { manifest } = withNvrtc({
    source: `template <int N> struct Link { Link<N + 1>* next; };
      __global__ void k(Link<0> first) {}`,
  });
  expect(outline(manifest)).toMatchObject({
    'Link<4>': '8/8 { 0: Link<5>* next; }',
    'Link<5>': '8/8 has members that its compiler did not list',
  });
});

test("a bundle's PTX keeps its layouts on the CPU device", () => {
  const target = { kind: 'cuda', architecture: 'compute_80', aheadOfTime: true };
  const source = 'struct S { char c; double d; }; __global__ void k(S s) {}';
  const bundle = writeBundle([{ ...target, ...using(createCompiler(target))({ source }) }]);
  const { manifest } = runBlocking(translateImage(findPtx([bundle], CPU, 'k'), CPU, 'k'));
  expect(outline(manifest)).toMatchObject({ 'k()': 'S', S: '16/8 { 0: char c; 8: double d; }' });
});
