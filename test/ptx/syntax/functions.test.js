import { describe, expect, it } from 'vitest';
import { parse } from '../../../dist/ptx/syntax/parser.js';
import { expectInvalid, inKernel, parseBody, parseModule } from './support.js';

describe('a module', () => {
  it.each([
    ['.version 7.0 .target sm_52', 52],
    ['/* a */ .version 8.0 // b\r\n.target sm_90a, debug\n# 1 "a.ptx"\n.address_size 64', 90],
    ['.version 9.0 .target texmode_independent, compute_120f .pragma "nounroll";', 120],
  ])('has the architecture of its target', (text, sm) => {
    expect(parse(text)).toEqual({ sm, variables: [], functions: [] });
  });

  it.each([
    ['', 'expected ".version", but the text ends', 1],
    ['.version 8\n', 'expected a version', 1],
    ['.version 8.0\n.target gfx90a', 'expected a target', 2],
    ['.version 8.0\n.target debug', 'expected an architecture', 2],
    ['.version 8.0\n.target sm_80\n.address_size 32\n', '64 bits', 3],
    ['.version 8.0 .target sm_80 /*\n\n*/ .globl x;', 'the directive ".globl" is unknown', 3],
    ['.version 8.0 .target sm_80\n/* open\n\n', 'a comment has no end', 2],
    ['.version 8.0 .target sm_80\n#define N 1', 'no token starts with "#"', 2],
    ['.version 8.0 .target sm_80\nret;', 'expected a directive', 2],
  ])('refuses %j', (text, problem, line) => {
    expectInvalid(text, problem, line, '');
  });
});

describe('a function', () => {
  it('has its parameters and directives', () => {
    const [kernel] = parseModule(`
      .visible .entry k(.param .u64 .ptr.global.align 16 p, .param .align 8 .b8 s[24], .param .u8 c)
      .maxntid 64, 2 .minnctapersm 3 .explicitcluster .pragma "nounroll"; { ret; }`).functions;
    expect(kernel).toMatchObject({ name: 'k', isKernel: true, results: [], line: 2 });
    expect(kernel.parameters).toMatchObject([
      { name: 'p', space: 'param', bytes: 8, alignment: 8 },
      { name: 's', bytes: 24, alignment: 8 },
      { name: 'c', bytes: 1, alignment: 1 },
    ]);
    expect(Object.fromEntries(kernel.directives)).toEqual({
      maxntid: [64, 2],
      minnctapersm: [3],
      explicitcluster: [],
    });
  });

  it('is one object, with the parameters that its body names', () => {
    const { functions } = parseModule(`
      .weak .func (.param .b32 early) f(.reg .b64 a);
      .entry k { call f; }
      .weak .func (.param .b32 result) f(.reg .b64 b) { op result, b, f; }
      .extern .func fail() .noreturn;`);
    const [f, kernel, fail] = functions;
    expect(functions).toHaveLength(3);
    expect(kernel.body[0].operands[0]).toBe(f);
    [f.results[0], f.parameters[0], f].forEach((named, at) => {
      expect(f.body[0].operands[at]).toBe(named);
    });
    expect(fail.body).toBeUndefined();
    expect(fail.directives.has('noreturn')).toBe(true);
  });

  it('gives its body to an alias', () => {
    const [f, other] = parseModule(`
      .func f(.param .b32 a);
      .func other(.param .b32 b);
      .alias other, f;
      .func f(.param .b32 c) { op c; }`).functions;
    expect(other.name).toBe('other');
    expect(other.body).toBe(f.body);
    expect(other.body[0].operands[0]).toBe(other.parameters[0]);
  });

  it('takes a vector register as its elements', () => {
    const [f] = parseModule('.func f(.reg .v2 .b32 v) { call f, (v); }').functions;
    expect(f.parameters).toMatchObject([{ name: 'v.x' }, { name: 'v.y' }]);
    expect(f.body[0].operands[1]).toEqual({ kind: 'list', items: f.parameters });
  });

  it.each([
    ['.func f() { }\n.func f() { }', '"f" is declared twice'],
    ['.func f(.param .b32 a);\n.func f(.param .b64 a) { }', 'differs from its earlier'],
    ['.func f();\n.entry f() { }', 'differs from its earlier'],
    ['.entry k(.param .u32 a,\n.param .u32 a) { }', '"a" is declared twice'],
    ['.entry k(\n.reg .u32 a) { }', 'must be in .param'],
    ['.func f(\n.global .u32 a) { }', 'cannot be in .global'],
    ['.entry k()\n.maxntid 1, 1, 1, 1 { }', 'too many numbers'],
    ['.entry k()\n.reqntid 0 { }', 'cannot be zero'],
    ['.entry k()\n.maxthreads 4 { }', 'expected a body'],
    ['.entry k() {\nret;', 'the text ends inside a function'],
    ['.entry k() {\ncall f; } .func f() { }', '"f" is not declared'],
    ['.func f(); .func g();\n.alias g, f;', 'must stand for a defined .func'],
    ['.func f() { } .func g() { }\n.alias g, f;', '"g" is declared twice'],
  ])('%j is refused', (text, problem) => {
    expectInvalid(text, problem, 2);
  });
});

describe('a scope', () => {
  it('has registers of its own, which hide those outside', () => {
    const [before, inner, sibling, after] = parseBody(`
      op %r1;
      { .reg .b64 %r1, t; op %r1, %r2, t; }
      { .reg .pred t; op t; }
      op %r1, %r2;`).map(({ operands }) => operands);
    expect(after[0]).toBe(before[0]);
    expect(inner[0]).toEqual({ kind: 'register', name: '%r1', bits: 64, type: 'b64' });
    expect(inner[1]).toBe(after[1]);
    expect([inner[2].bits, sibling[0].bits]).toEqual([64, 1]);
  });

  it('has labels of its own, even before they are defined', () => {
    const [outer, toInner, toLater, inner, toOuter, later] = parseBody(`
      AGAIN:
      { bra AGAIN; bra $LATER; AGAIN: }
      bra AGAIN;
      $LATER:`);
    expect(inner).toEqual({ kind: 'label', name: 'AGAIN' });
    expect(inner).not.toBe(outer);
    expect(toInner.operands[0]).toBe(inner);
    expect(toOuter.operands[0]).toBe(outer);
    expect(toLater.operands[0]).toBe(later);
  });

  it('names lists of targets, and prototypes', () => {
    const [{ operands }, first, second, last] = parseBody(`
      cases: .branchtargets L<2>, END, L0;
      shape: .callprototype (.param .b32 _) _ (.param .b64 _, .param .align 4 .b8 _[8]);
      callees: .calltargets k;
      op cases, shape, callees;
      L0: L1: END:`);
    expect(operands).toMatchObject([
      { kind: 'targets', labels: [first, second, last, first] },
      { kind: 'prototype', parameters: [{ bytes: 8 }, { bytes: 8, alignment: 4 }] },
      { kind: 'prototype', parameters: [] },
    ]);
    expect(operands[0].labels[1]).toBe(second);
  });

  it.each([
    ['bra NOWHERE;', '"NOWHERE" is not declared'],
    ['{ INNER: } bra INNER;', '"INNER" is not declared'],
    ['{ .reg .b32 t; } op t;', '"t" is not declared'],
    ['op t; .reg .b32 t;', '"t" is not declared'],
    ['op %r4;', '"%r4" is not declared'],
    ['TWICE: TWICE:', '"TWICE" is declared twice'],
    ['.reg .b32 %r3;', '"%r3" is declared twice'],
    ['.reg .b32 %r<9>;', '"%r" is declared twice'],
    ['.reg .b32 t1, t<2>;', '"t" is declared twice'],
    ['.reg .b32 t[2];', 'cannot be an array'],
    ['T: .branchtargets %r1;', '"%r1" is not a label'],
    ['T: .calltargets table;', '"table" is not a function'],
    ['.unroll 4;', 'the directive ".unroll" is unknown'],
    ['%r1, %r2;', 'expected an instruction'],
    ['ret ret;', '"ret" is not declared'],
    ['ret', 'expected a value'],
  ])('refuses %s', (body, problem) => {
    expectInvalid(inKernel(`\n${body}`), problem, 2);
  });
});
