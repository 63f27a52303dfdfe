import { expect, test } from 'vitest';
import { usersVariables } from '../../../../dist/compiler/cpu/ptx/variables.js';
import { parseModuleOptions } from '../../../../dist/compiler/source/module-spec.js';

const isKept = (source, symbol) =>
  usersVariables([{ name: symbol, symbol }], parseModuleOptions(source).source).length === 1;

test.each([
  ['__device__ int x;', 'x'],
  ['int x;', 'x'],
  ['__constant__ const float w = 1, x[2] = {};', 'x'],
  ['#define A __constant__\n#define B A\nB const int x[2] = {};', 'x'],
  ['#if 1\n__constant__\n#endif\nconst int x = 1;', 'x'],
  ['void f() { const int x = 1; }\nnamespace ns { __device__ int x; }', '_ZN2ns1xE'],
  ['#define V(n) __device__ int x##n;\nV(1)', 'x1'],
  ['template <class T> __device__ T x;', '_Z1xIiE'],
])('%j has the variable %s', (source, symbol) => {
  expect(isKept(source, symbol)).toBe(true);
});

test.each([
  ['#include <cstdint>\nconst int w = 1, x[] = {1};', 'x'],
  ['constexpr int x = 4;\n__device__ int f(int x) { return x; }', 'x'],
  ['template <class T> struct S { static constexpr int x = 1; };', '_ZN1SIiE1xE'],
  ['#include <cuda/std/atomic>\nint begin;', '_ZN4cuda3std3__45beginE'],
  ['#include <curand_kernel.h>', 'precalc_xorwow_matrix'],
])('%j does not have the variable %s', (source, symbol) => {
  expect(isKept(source, symbol)).toBe(false);
});
