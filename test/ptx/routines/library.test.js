// The host's tests cover what vprintf prints, and how the heap fails.
import { expect } from 'vitest';
import { eachThread, load, store, testCases, THREADS } from './support/cases.js';

const prologue = `
  .extern .func (.param .b64 block) malloc(.param .b64 bytes);
  .extern .func (.param .b64 block) __cuda_syscall_aligned_malloc(.param .b64 bytes, .param .b64 to);
  .extern .func free(.param .b64 block);
  .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);`;

function call(name, values, result) {
  const type = result?.startsWith('%r') ? 'b32' : 'b64';
  return `{
    ${values.map((x, i) => `.param .b64 in${i}; st.param.b64 [in${i}], ${x};`).join('\n')}
    .param .${type} out;
    call ${result ? '(out),' : ''} ${name}, (${values.map((_, i) => `in${i}`)});
    ${result ? `ld.param.${type} ${result}, [out];` : ''}
  }`;
}

/** Each thread asks for a size of its own, and keeps its number at the end of its block. */
const allocation = (name, alignments) => ({
  name: `${name} gives each thread its own aligned block, which free takes`,
  inputs: [eachThread((t) => 1 + 5 * t), alignments],
  outputs: 2,
  body: `
    ${load(0, '%d0', '%d1')}
    ${call(name, name === 'malloc' ? ['%d0'] : ['%d0', '%d1'], '%d2')}
    add.u64 %d3, %d2, %d0;
    st.u8 [%d3+-1], %t;
    bar.sync 0;
    ld.u8 %r0, [%d3+-1];
    ${store(2, '%d2', '%r0')}
    ${call('free', ['%d2'])}`,
  check([blocks, kept]) {
    expect(new Set(blocks).size).toBe(THREADS);
    expect(blocks.filter((block, t) => block % BigInt(alignments[t]))).toEqual([]);
    expect(kept).toEqual(eachThread(BigInt));
  },
});

testCases('the library', { sm: 80, prologue }, [
  allocation(
    'malloc',
    eachThread(() => 16),
  ),
  allocation(
    '__cuda_syscall_aligned_malloc',
    eachThread((t) => 2 ** (t % 13)),
  ),
  {
    name: 'malloc gives null for more than there is, and free takes that',
    outputs: 1,
    body: `
      ${call('malloc', ['0x4000000000000000'], '%d0')}
      ${call('free', ['%d0'])}
      not.b64 %d0, %d0;
      ${store(0, '%d0')}`,
    check: ([slot]) => expect(new Set(slot)).toEqual(new Set([2n ** 64n - 1n])),
  },
  {
    name: 'vprintf gives -1 for no format, and otherwise the count of its arguments',
    outputs: 2,
    // This prints nothing.
    memory: Uint8Array.from(Buffer.from('%.0d%.0d'.padEnd(32, '\0'))),
    body: `
      add.u64 %d0, %memory, 16;
      ${call('vprintf', [0, 0], '%r0')}
      ${call('vprintf', ['%memory', '%d0'], '%r1')}
      ${store(0, '%r0', '%r1')}`,
    check: (slots) => expect(slots).toEqual([0xffffffffn, 2n].map((x) => eachThread(() => x))),
  },
]);
