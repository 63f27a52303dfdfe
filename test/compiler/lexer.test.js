import { describe, expect, test } from 'vitest';
import { guessKernelNames } from '../../dist/compiler/gpu/kernel-names.js';
import { findDeclarations } from '../../dist/compiler/signatures/declarations.js';
import { lex, rewriteCode, tokenize, withoutComments } from '../../dist/compiler/source/lexer.js';
import { compile } from './cpu/compile.js';

test.each([
  ['comments', 'a/* " */b // /*\nc /*/ d', ['a', 'b', 'c']],
  ['a comment that holds a line separator', '// a\u2028b\nc', ['c']],
  ['splices', 'in\\\nt +\\\r\n= /\\\n/ a\\\nb\nc', ['int', '+=', 'c']],
  ['escapes', String.raw`"\"//" "\\" '\'' '"' a`, ['"\\"//"', '"\\\\"', "'\\''", `'"'`, 'a']],
  ['prefixes', `u8"a" L'b' xL"c" "d"_e`, ['u8"a"', "L'b'", 'xL', '"c"', '"d"', '_e']],
  ['a literal of several characters', "'/*' a '*/'", ["'/*'", 'a', "'*/'"]],
  ['a quote that is left open', "don't /* a\nb", ['don', "'t /* a", 'b']],
  ['raw strings', 'LR"x()"\n/*)x" aR"(" b', ['LR"x()"\n/*)x"', 'aR', '"("', 'b']],
  ['a suffix that is R', '"a"R"(" b', ['"a"', 'R', '"("', 'b']],
  ['a splice in a raw string', '\\\nR\\\n"()\\\n" /*)" /**/ a', ['R"()\\\n" /*)"', 'a']],
  ['numbers', '.5e-3f-0x1p+2 1_größe', ['.5e-3f', '-', '0x1p+2', '1_größe']],
  ['digit separators', "1'0/*'*/ 0xf'f'f u8'/*' a", ["1'0", "0xf'f'f", "u8'/*'", 'a']],
  ['names', 'größe $a b😀', ['größe', '$a', 'b😀']],
  ['operators', 'a->b<<=c>>d<<<e', ['a', '->', 'b', '<<=', 'c', '>', '>', 'd', '<<<', 'e']],
  ['digraphs', '<%a<::>%> b<::c', ['{', 'a', '[', ']', '}', 'b', '<', '::', 'c']],
  ['header names', '#include_next <a//b> // c', ['#', 'include_next', '<a//b>']],
  ['a variable named include', 'include <1 /* > */', ['include', '<', '1']],
])('tokenize reads %s', (_, source, tokens) => {
  expect(tokenize(source)).toEqual(tokens);
});

test('lex gives offsets, and takes a directive whole', () => {
  expect([...lex(' # 1 "a"\n<% /**/ a')]).toEqual([
    { text: '# 1 "a"', start: 1, end: 8, isDirective: true },
    { text: '{', start: 9, end: 11, isDirective: false },
    { text: 'a', start: 17, end: 18, isDirective: false },
  ]);
});

test('rewriteCode leaves comments and literals alone', () => {
  const rewritten = rewriteCode(`a "a" 1'0 a 'a' R"(" a)" /* a */ a`, (code) => code.toUpperCase());
  expect(rewritten).toBe(`A "a" 1'0 A 'a' R"(" a)" /* a */ A`);
});

test.each(['/* ', 'R"(', 'R"()\\\n"', '"\\', "'\\", '\\', "1'", '1.', '1e+', ' ', '#include <'])(
  'a million of %j take linear time',
  (piece) => {
    // Quadratic time would run far past the limit for a test.
    const text = `${piece.repeat(1e6)}#'`;
    expect(() => [...lex(withoutComments(text))]).not.toThrow();
  },
);

describe('a kernel is read as the compiler reads it', () => {
  test('with a splice or an operator among its parameters', () => {
    expect(findDeclarations('__global__ void k(If<1 == 1> a, \\\n int b) {}')('k')).toEqual([
      { type: 'If<1 == 1>', name: 'a' },
      { type: 'int', name: 'b' },
    ]);
  });

  test('with what looks like a directive in a raw string', () => {
    const text = 'a\n#include <b>\n#pragma unroll\nc';
    const { bytes } = compile(`__device__ char text[] = R"(${text})";`);
    expect(Buffer.from(bytes).includes(text)).toBe(true);
  });

  test('after a comment that starts in a directive', () => {
    const text = '#define A /*\n__global__ void no() {} */\n__global__ void yes() {}';
    expect(guessKernelNames(text)).toEqual(['yes']);
  });
});
