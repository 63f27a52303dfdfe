import { describe, expect, it } from 'vitest';
import { expectInvalid, inKernel, parseModule, parseOperands } from './support.js';

const lastVariable = (text) => parseModule(text).variables.at(-1);

describe('a variable', () => {
  it.each([
    ['.global .u8 x;', 1, 1],
    ['.visible .const .f64 x[3];', 24, 8],
    ['.weak .global .align 64 .b8 x[2][3][4];', 24, 64],
    ['.common .global .v4 .u16 x[2];', 16, 8],
    ['.global .attribute(.managed) .align 4 .f16x2 x;', 4, 4],
    ['.global .attribute(.unified(19, 95)) .b128 x;', 16, 16],
    ['.global .s32 x[][2] = {{1, 2}, {3, 4}, {5}};', 24, 4],
    ['.global .u32 w, x[5];', 20, 4],
  ])('%s has %i bytes, aligned to %i', (text, bytes, alignment) => {
    expect(lastVariable(text)).toMatchObject({ name: 'x', bytes, alignment, isExtern: false });
  });

  it.each([
    ['.u8 x[8] = {1, -1, 258}', '01ff02'],
    ['.s16 x[2][2] = {{1, -2}, {3}}', '0100feff0300'],
    ['.v2 .u8 x[2] = {{1, 2}, {3, 4}}', '01020304'],
    ['.u64 x = 0x0102030405060708', '0807060504030201'],
    ['.b128 x = -1', 'ffffffffffffffff0000000000000000'],
    ['.f32 x[] = {0f7F800001, 0.1}', '0100807fcdcccc3d'],
    ['.f64 x = -2.0', '00000000000000c0'],
    ['.u8 x[] = {0xFF(0x1234), 0xFF00(0x1200 + 0x34)}', '3412'],
    ['.u32 x[4] = {}', ''],
  ])('%s starts with the bytes %s', (text, hex) => {
    expect(Buffer.from(lastVariable(`.global ${text};`).initial).toString('hex')).toBe(hex);
  });

  it('holds the addresses of variables and functions', () => {
    const { variables, functions } = parseModule(`
      .const .u32 a[4];
      .func f();
      .global .u64 table[] = {7, generic(a) + 4, f, a + -4};
      .global .u8 packed[] = {1, 0XFF(generic(a) + 8), 0xFF00000000000000(f)};`);
    const [a, table, packed] = variables;
    const [f] = functions;
    expect(table.relocations).toEqual([
      { offset: 8, bytes: 8, shift: 0, target: a, addend: 4n },
      { offset: 16, bytes: 8, shift: 0, target: f, addend: 0n },
      { offset: 24, bytes: 8, shift: 0, target: a, addend: -4n },
    ]);
    expect(packed.relocations).toEqual([
      { offset: 1, bytes: 1, shift: 0, target: a, addend: 8n },
      { offset: 2, bytes: 1, shift: 56, target: f, addend: 0n },
    ]);
  });

  it('is one object, when it is declared and then defined', () => {
    const { variables } = parseModule(`
      .extern .global .u64 self[];
      .visible .global .u64 self[2] = {generic(self)};
      .extern .global .u32 missing;`);
    const [self, missing] = variables;
    expect(variables).toHaveLength(2);
    expect(self).toMatchObject({ bytes: 16, isExtern: false });
    expect(self.relocations[0].target).toBe(self);
    expect(missing.isExtern).toBe(true);
  });

  it('is listed by the module only in global and constant memory', () => {
    const body = '.const .u32 inner = 1; .local .u32 mine; .shared .u32 ours; .param .b32 p;';
    const { variables } = parseModule(`.shared .u32 outer; ${inKernel(body)}`);
    expect(variables.map(({ name }) => name)).toEqual(['table', 'inner']);
  });

  it('has no size in dynamic shared memory', () => {
    const text = `.extern .shared .align 16 .b8 dynamic[]; ${inKernel('op dynamic;')}`;
    const [dynamic] = parseModule(text).functions[0].body[0].operands;
    expect(dynamic).toMatchObject({ space: 'shared', bytes: 0, alignment: 16, isExtern: true });
  });

  it('may be one of a range', () => {
    const [a, b] = parseOperands('v0, v2', '.local .u16 v<3>;');
    expect([a, b]).toMatchObject([{ name: 'v0' }, { name: 'v2', space: 'local', bytes: 2 }]);
  });

  it.each([
    ['.global .u32 x[2] = {1, 2, 3};', 'too long'],
    ['.global .u32 x[2][1] = {{1, 2}};', 'too long'],
    ['.global .u32 x[2][2] = {{1}, {2}};', 'only the last row'],
    ['.global .u32 x[2][2] = {1, 2};', 'expected "{"'],
    ['.global .u32 x = {1};', 'expected a value'],
    ['.global .u32 x = 1.0;', 'does not suit the type .u32'],
    ['.global .f32 x = 1;', 'does not suit the type .f32'],
    ['.global .f16 x = 1.0;', 'does not suit the type .f16'],
    ['.global .u32 a; .global .u16 x = a;', 'does not suit the type .u16'],
    ['.global .u8 x = 0xF0(1);', 'one whole byte'],
    ['.global .u64 x = y;', '"y" is not declared'],
    ['.shared .u32 s; .global .u64 x = s;', 'has no address'],
    ['.shared .u32 x = 1;', 'cannot have an initial value'],
    ['.extern .global .u32 x = 1;', 'cannot have an initial value'],
    ['.global .u32 x[];', 'has no size'],
    ['.global .u32 x[2][];', 'only one extent'],
    ['.global .align 12 .u32 x;', 'not a power of two'],
    ['.global .align 0 .u32 x;', 'not a power of two'],
    ['.global .u24 x;', 'expected a type'],
    ['.global .pred x;', 'must be a scalar register'],
    ['.reg .u32 x;', 'outside a function'],
    ['.global .u32 x; .const .u32 x;', 'declared twice'],
    ['.func x(); .global .u32 x;', 'declared twice'],
    ['.extern .global .u32 x; .global .u64 x;', 'differs from its earlier declaration'],
  ])('%s is refused', (text, problem) => {
    expectInvalid(`\n${text}`, problem, 2);
  });
});
