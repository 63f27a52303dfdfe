import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { runBlocking } from '../../../dist/base/task.js';
import { cxxCompiler } from '../../../dist/compiler/cpu/cxx/compiler.js';
import { formatSignature } from '../../../dist/compiler/signatures/signature.js';
import { parseModuleOptions } from '../../../dist/compiler/source/module-spec.js';
import { scratchFolder } from '../../support/scratch.js';
import { compile, compiler, errorFrom } from './compile.js';

afterEach(() => vi.unstubAllEnvs());

describe('the manifest', () => {
  const source = `
    #include <stdint.h>
    #define KERNEL(name) extern "C" __global__ void name
    typedef double real;
    struct Pair { int a; float b; };
    __constant__ float weights[4] = {1, 2, 3, 4}, scale = 2;
    namespace a::b { __device__ Pair pair{1, 2}; static __device__ int (*callback)(int); }
    __device__ int helper(int x) { return x; }
    KERNEL(plain)(const real* __restrict__ x, uint8_t n, float4 v, Pair p) {}
    namespace a { namespace { static __global__ void __launch_bounds__(64, 2) inner(); } }
    namespace a { namespace { static __global__ void inner() {} } }
    namespace a {
      template <class T, int N = 2> __global__ void __launch_bounds__(N * 32) fill(T* x, T v) {}
      template __global__ void fill<int, 1>(int*, int);
    }
    __global__ void twice(int) {}
    __global__ void twice(float) {}
    template <class T> __global__ void either(T) {}
    __global__ void either(int) {}
    __global__ void byReference(int& x) {}
    #if 0
    __global__ void absent() {}
    #endif`;

  test('lists kernels with the types that the compiler sees, and variables', () => {
    const { manifest } = compile({ source, defines: { T_: 'short' } }, ['a::fill<T_>']);
    const listed = manifest.kernels.map(({ name, parameters, refusal }) => {
      return refusal?.message ?? formatSignature(name, parameters);
    });
    expect(listed).toEqual([
      'plain(const double* x, unsigned char n, float4 v, Pair p)',
      'a::inner()',
      expect.stringContaining('twice is overloaded'),
      expect.stringContaining('either is overloaded'),
      expect.stringContaining('is a reference'),
      'a::fill<T_>(short* x, short v)',
    ]);
    expect(manifest.variables.map(({ name }) => name)).toEqual([
      'weights',
      'scale',
      'a::b::pair',
      'a::b::callback',
    ]);
  });

  test('an instance of no template names those that there are', () => {
    expect(errorFrom(() => compile(source, ['fill<int>']))).toMatchObject({
      code: 'ERR_SYMBOL_NOT_FOUND',
      message: expect.stringContaining('It has a::fill, either.'),
    });
  });
});

test('depends on included files, and on the places where they were not found', () => {
  const folder = scratchFolder();
  const [first, second] = ['it\'s "first" é', 'second'].map((name) => join(folder, name));
  for (const dir of [first, second]) mkdirSync(dir);
  writeFileSync(join(first, 'a.h'), '#include <b.h>\n#if __has_include("c.h")\n#endif\n');
  writeFileSync(join(second, 'b.h'), '__global__ void k(TYPE x) {}');
  const { dependencies, manifest } = compile({
    source: '#include "a.h"',
    includeDirs: [first, second],
    flags: { cpu: ['-D', 'TYPE=int', '-Dwork=1', '-O1'] },
  });
  expect(manifest.kernels[0].parameters[0].type).toBe('int');
  const expected = [join(first, 'a.h'), join(first, 'b.h'), join(second, 'b.h')];
  expect(dependencies).toEqual(expect.arrayContaining([...expected, join(first, 'c.h')]));
});

describe('a compile error', () => {
  test.each([
    ['an unknown name', '  x[0] = missing;', 'missing'],
    ['a missing header', '#include "absent.h"', 'absent.h'],
    ['an open bracket', '  x[0] = (1;', 'expected'],
  ])("shows the user's line for %s", (_, line, cause) => {
    const source = `// one\n__global__ void k(float* x) {\n${line}\n}`;
    const { code, message } = errorFrom(() => compile({ source, name: 'mine.cu' }));
    expect(code).toBe('ERR_COMPILE');
    expect(message).toMatch(new RegExp(`mine.cu:3: .*${cause}`));
    expect(message).toContain(`3 | ${line}`);
  });

  test('blames the line that includes a header for host code', () => {
    const { message } = errorFrom(() => compile('\n#include <iostream>\n__global__ void k() {}'));
    expect(message).toMatch(
      /\nkernel\.cu:2: error: "#include <iostream>" cannot be used in kernels/,
    );
    expect(message.split('\n')).toHaveLength(3);
  });

  test('says so when a header is UTF-16', () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'wide.h'), '\ufeff#define N 1\n', 'utf16le');
    const error = errorFrom(() => compile({ source: '#include "wide.h"', includeDirs: [folder] }));
    expect(error).toMatchObject({
      code: 'ERR_COMPILE',
      message: expect.stringContaining('UTF-16'),
    });
  });

  test('names a function that is declared but not defined', () => {
    const source = '__device__ int later(); __global__ void k(int* x) { *x = later(); }';
    expect(errorFrom(() => compile(source))).toMatchObject({
      code: 'ERR_COMPILE',
      message: expect.stringContaining('later'),
    });
  });

  test.each(['}', 'namespace {', 'template <', '__global__ void k(', 'struct', 'extern', 'int a<'])(
    'is what the broken source %s gets',
    (source) => expect(errorFrom(() => compile(source)).code).toBe('ERR_COMPILE'),
  );
});

test.each([
  ['CXX', '/nowhere/g++', 'CXX is "/nowhere/g++"'],
  ['PATH', '/nowhere', 'none of g++'],
])('says what to install when %s leads to no compiler', (variable, value, cause) => {
  const before = compiler.identity;
  vi.stubEnv('CXX', '');
  vi.stubEnv(variable, value);
  const { code, message } = errorFrom(() => compile('__global__ void k() {}'));
  expect(code).toBe('ERR_NO_COMPILER');
  expect(message).toContain(cause);
  expect(message).toContain('apt install g++');
  expect(compiler.identity).not.toBe(before);
});

test.runIf(process.arch === 'x64')('says so when an x64 compiler is to build for arm64', () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'aarch64-linux-gnu-g++'), '#!/bin/sh\nexec g++ "$@"', { mode: 0o755 });
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  const forArm = cxxCompiler({ kind: 'cpu', architecture: 'aarch64' });
  const { source } = parseModuleOptions('__global__ void k() {}');
  expect(errorFrom(() => runBlocking(forArm.compile(source, [])))).toMatchObject({
    code: 'ERR_NO_COMPILER',
    message: expect.stringMatching(/another processor.*CXX.*aarch64/),
  });
});
