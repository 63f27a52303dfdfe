import { describe, expect, test } from 'vitest';
import { sourceName } from '../../../dist/ptx/check/names.js';
import { parse } from '../../../dist/ptx/syntax/parser.js';
import { translate } from '../../../dist/ptx/translate.js';

const HEADER = '.version 8.0 .target sm_80 .address_size 64\n';

test.each([
  ['tile', 'tile'],
  ['_ZZ6matmulPfE2As', 'As'],
  ['_ZZ1kILi3EEvPfE5aE2bc', 'aE2bc'],
  ['_ZZ1kvE4tile_0', 'tile'],
  ['_ZZN5space1kEvE4tile__12_', 'tile'],
  ['_ZN5outer5inner4tileE', 'tile'],
  ['_ZL4tile', 'tile'],
  ['_ZZ1kvE99short', '_ZZ1kvE99short'],
])('the variable %s is called %s', (symbol, name) => {
  expect(sourceName(symbol)).toBe(name);
});

describe("the user's own lines", () => {
  /** Each call is a file, a line and the function there. The outermost comes first. */
  function ownLinesOf(...calls) {
    const locations = calls.map(([, line], at) => {
      const inlining =
        at > 0 && `, function_name f${at}, inlined_at ${at - 1} ${calls[at - 1][1]} 0`;
      return `.loc ${at} ${line} 0${inlining || ''}`;
    });
    const files = calls.map(([file], at) => `.file ${at} "${file}"`);
    const symbols = calls.map(([, , name = 'k'], at) => `f${at}: .b8 ${[...Buffer.from(name), 0]}`);
    const text = `${HEADER} .entry k() { ${locations.join('\n')}\n ret; }
      ${files.join('\n')}\n .section .debug_str { ${symbols.join('\n')} }`;
    return parse(text, true).functions[0].body[0].ownLines;
  }
  const KERNEL = ['k.cu', 7];
  const CUB = ['block_reduce.cuh', 500, '_ZN3cub17CUB_300001_SM_80011BlockReduceIfE3SumEf'];

  test.each([
    ['an atomic', ['sm_20_atomic_functions.hpp', 84, '_Z9atomicAddPff']],
    ['a half', ['cuda_fp16.hpp', 84, '_Z5__ldgPK6__half']],
    ['CUB', CUB],
    [
      'a static function of a library',
      ['sync.h', 9, '_ZN33_INTERNAL_4bf1c5b7_4_a_cu__Z1gPfi4cuda3std1fEv'],
    ],
  ])('leave out %s', (_, call) => {
    expect(ownLinesOf(KERNEL, call)).toEqual(['k.cu:7']);
  });

  test("keep a header that is named as one of CUB's", () => {
    const own = ['block_reduce.cuh', 3, '_ZN5cubes3sumEf'];
    expect(ownLinesOf(KERNEL, own, CUB)).toEqual(['block_reduce.cuh:3', 'k.cu:7']);
  });

  test('keep a lambda that a library calls', () => {
    expect(ownLinesOf(KERNEL, CUB, ['k.cu', 5, '_ZZ1kvENKUlvE_clEv'])).toEqual([
      'k.cu:5',
      'k.cu:7',
    ]);
  });
});

test('the limit on static shared memory does not count the gaps', () => {
  const refusalOf = (bytes) => {
    const ptx = `${HEADER} .entry k() { .shared .b8 a[${bytes}], b[1];
      st.shared.u8 [a], 1; st.shared.u8 [b], 1; }`;
    const kernels = [{ name: 'k', symbol: 'k' }];
    return translate({ ptx, label: 'k', kernels, vectorBytes: 16, isChecked: true }).kernels[0]
      .refusal;
  };
  expect(refusalOf(49151)).toBeUndefined();
  expect(refusalOf(49152).message).toContain('49153 bytes of static shared memory');
});
