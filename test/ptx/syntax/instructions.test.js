import { describe, expect, it } from 'vitest';
import { expectInvalid, inKernel, parseBody, parseModule, parseOperands } from './support.js';

const named = (name) => ({ name });
const integer = (value) => ({ kind: 'integer', value });
const special = (name) => ({ kind: 'special', name });
const [r1, r2, rd1, p1, table] = ['%r1', '%r2', '%rd1', '%p1', 'table'].map(named);

describe('an instruction', () => {
  it('has an opcode, modifiers, a guard and a line', () => {
    const body = parseBody(`
      @!%p1 ld.shared::cta.L2::128B.v2.u32
        %r1;
      @%p0 never.heard.of.2d.16x64b;`);
    expect(body).toMatchObject([
      {
        opcode: 'ld',
        modifiers: ['shared::cta', 'L2::128B', 'v2', 'u32'],
        guard: { predicate: p1, isNegated: true },
        line: 2,
      },
      { opcode: 'never', modifiers: ['heard', 'of', '2d', '16x64b'], guard: { isNegated: false } },
    ]);
  });

  it.each([
    ['[%rd1]', { kind: 'address', base: rd1, offset: 0n }],
    ['[%rd1+-8]', { kind: 'address', base: rd1, offset: -8n }],
    ['[table + 2 * 4]', { kind: 'address', base: table, offset: 8n }],
    ['[240]', { kind: 'address', base: integer(240n), offset: 0n }],
    ['table+4', { kind: 'offset', base: table, offset: 4n }],
    ['table[3]', { kind: 'offset', base: table, offset: 12n }],
    ['{%r1, _, 5}', { kind: 'vector', items: [r1, { kind: 'sink' }, integer(5n)] }],
    ['%r1|%p1', { kind: 'pair', items: [r1, p1] }],
    ['!%p1', { kind: 'not', operand: p1 }],
    ['(1)', integer(1n)],
    ['%tid.y', special('tid.y')],
    ['%ctaid.w', integer(0n)],
    ['%lanemask_lt', special('lanemask_lt')],
    ['%envreg31', special('envreg31')],
    ['%cluster_nctaid.z', special('cluster_nctaid.z')],
  ])('takes the operand %s', (text, operand) => {
    expect(parseOperands(text)).toMatchObject([operand]);
  });

  it('takes lists in a call', () => {
    const [call] = parseBody('call.uni (%r1), %rd1, (%r2, 7), (), (1);');
    const lists = [[r1], [r2, integer(7n)], [], [integer(1n)]];
    expect(call.operands.toSpliced(1, 1)).toMatchObject(
      lists.map((items) => ({ kind: 'list', items })),
    );
  });

  it('takes a vector register whole, or by its elements', () => {
    const [whole, y, alpha] = parseOperands('v, v.y, v.a', '.reg .v4 .f32 v;');
    expect(whole.items.map(({ bits }) => bits)).toEqual([32, 32, 32, 32]);
    expect(y).toBe(whole.items[1]);
    expect(alpha).toBe(whole.items[3]);
  });

  it.each([
    ['picture', 'a texture'],
    ['[picture, {%r1, %r2}]', 'a texture'],
    ['[canvas, {%r1}]', 'a surface'],
    ['[%rd1, sampler, {%r1}]', 'a texture, a surface or a tensor map'],
    ['%r1.b0', 'the operand selector .b0'],
    ['%r1.h10', 'the operand selector .h10'],
    ['-%r1.h1', 'a negated register'],
    ['table[%r1 + 1]', 'an array that is indexed by a register'],
  ])('leaves %s to be refused by name', (text, what) => {
    const { functions, variables } = parseModule(`
      .global .texref picture;
      .global .surfref canvas;
      .global .samplerref sampler = { addr_mode_0 = clamp_to_border, force_unnormalized_coords = 1 };
      ${inKernel(`op ${text};`)}`);
    expect(functions[0].body[0].operands).toEqual([{ kind: 'foreign', what }]);
    expect(variables).toMatchObject([table]);
  });

  it.each([
    ['op %tidx;', '"%tidx" is not declared'],
    ['op %envreg32;', '"%envreg32" is not declared'],
    ['op %tid.q;', '"%tid" has no part ".q"'],
    ['op %r1.x;', '"%r1" has no part ".x"'],
    ['.reg .v2 .b32 v; op v.z;', '"v" has no part ".z"'],
    ['@%r1 op;', '"%r1" is not a predicate'],
    ['op !%r1;', '"%r1" is not a predicate'],
    ['op [%rd1-4];', 'expected "]"'],
    ['op [%rd1+1.0];', 'expected an integer'],
    ['op [k];', 'an address must be'],
    ['op {%r1, {%r2}};', 'expected a value'],
    ['op %r1,;', 'expected a value'],
    ['op %r1 %r2;', 'expected ";"'],
  ])('%s is refused', (body, problem) => {
    expectInvalid(inKernel(`\n${body}`), problem, 2);
  });
});

describe("an instruction's place", () => {
  const placesIn = (text) =>
    parseModule(text).functions.flatMap(({ body }) => body.map(({ place }) => place));

  it('is the last .loc, with the outermost call that it is inlined in', () => {
    const places = placesIn(`
      .file 2 "C:\\\\include\\\\tree.cuh", 1339013327, 64118
      .entry k() {
        op;
        .loc 1 7 3
        op;
        .loc 2 20 1, function_name $L__outer, inlined_at 1 7 3
        .loc 2 3 5, function_name .debug_str+16, inlined_at 2 20 1
        op;
        .loc 1 0 3
        op;
        .loc 1 9 3
        .loc 2 20 1, function_name $L__outer, inlined_at 1 9 3
        .loc 2 3 5, function_name $L__inner, inlined_at 2 20 1
        op;
      }
      .func f() { op; .loc 3 1 1 op; }
      .file 1 "/home/me/sum.cu"
      .section .debug_str { $L__outer: .b8 95, 0 .b32 .debug_abbrev, $L__outer+4, a-b .b64 -1 }
      .section .debug_macinfo { }`);
    expect(places).toEqual([
      undefined,
      'sum.cu:7',
      'tree.cuh:3, inlined at sum.cu:7',
      'tree.cuh:3, inlined at sum.cu:7',
      'tree.cuh:3, inlined at sum.cu:9',
      undefined,
      undefined,
    ]);
  });

  it('spells a name outside ASCII', () => {
    const text = '.file 1 "caf\\303\\251-é.cu" .entry k() { .loc 1 2 0 op; }';
    expect(placesIn(text)).toEqual(['café-é.cu:2']);
  });

  it.each([
    ['.file 1 "a"\n.file 1 "b"', 'file 1 is declared twice'],
    ['.entry k() { .loc 1 2\nret; }', 'expected a column'],
    ['.section .debug_info {\n.b8 1, 2', 'but the text ends'],
  ])('%j is refused', (text, problem) => {
    expectInvalid(text, problem, 2);
  });
});
