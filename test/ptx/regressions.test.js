// Shapes of PTX that nvcc seldom or never makes, and that the translator has to get right all the same.
import { expect, test } from 'vitest';
import { describeEachMode, HEADER } from './host/modes.js';

/** `%slot` is the address of the thread's own word in `out`. */
const kernel = (name, body) => `
  .visible .entry ${name}(.param .u64 out, .param .u32 n) {
    .reg .pred %p, %q;
    .reg .b32 %thread, %n, %r, %s;
    .reg .b64 %out, %slot, %address;
    ld.param.u64 %out, [out];
    ld.param.u32 %n, [n];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %slot, %thread, 4, %out;
    ${body}
    ret;
  }`;

const CALLS = 600;
const KERNELS = {
  waitsInOneRegion: `
    setp.eq.u32 %p, %n, 0;
    @%p bra DIVIDE;
    bar.sync 0;
  EARLY:
    st.global.u32 [%slot], 1;
    bra JOIN;
  DIVIDE:
    bar.sync 0;
    ld.global.u32 %r, [%slot];
    setp.eq.u32 %q, %r, 0;
    @!%q bra EARLY;
  LATE:
    st.global.u32 [%slot], 2;
  JOIN:
    red.global.add.u32 [%slot], 10;`,
  branchesNowhere: `
    xor.b32 %r, %thread, %n;
    mad.wide.u32 %address, %r, 4, %out;
    st.global.u32 [%slot], 1;
    bar.sync 0;
    ld.global.u32 %r, [%address];
    setp.eq.u32 %p, %r, 0;
    @%p bra NEXT;
    prefetch.global.L2 [%out];
  NEXT:
    st.global.u32 [%slot], 2;`,
  passesConstants: `
    call (%r), twiceFloat, (1.5);
    st.global.u32 [%out], %r;
    mov.u64 %address, twiceInteger;
    shape: .callprototype (.reg .b32 _) _ (.reg .b32 _);
    call (%r), %address, (5), shape;
    st.global.u32 [%out+4], %r;
    list: .calltargets twiceInteger;
    call (%r), %address, (6), list;
    st.global.u32 [%out+8], %r;`,
  callsOften: Array.from(
    { length: CALLS },
    (_, at) => `{
      .reg .b32 %kept;
      add.u32 %kept, %thread, ${at};
      call (%r), large, (%kept);
      add.u32 %r, %r, %kept;
      red.global.add.u32 [%slot], %r;
    }`,
  ).join(''),
  movesSharedBase: `
    .shared .align 4 .b8 tile[16];
    mov.u64 %address, tile;
    cvt.u32.u64 %r, %address;
    st.shared.u32 [%address], 1;
    add.u32 %r, %r, 8;
    st.shared.u32 [%address+4], 2;
    st.shared.u32 [%r], 3;
    add.u64 %address, %address, 4;
    ld.shared.u32 %s, [%address];
    st.global.u32 [%out], %s;
    ld.shared.u32 %s, [%address+4];
    st.global.u32 [%out+4], %s;`,
  pollsThroughBarrier: `
    setp.lt.u32 %p, %thread, 32;
    @%p bra POLL;
    st.volatile.global.u32 [%out], 1;
    ret;
  POLL:
    ld.volatile.global.u32 %r, [%out];
    setp.ne.u32 %p, %r, 0;
    bar.red.or.pred %q, 1, 32, %p;
    @!%q bra POLL;
    st.global.u32 [%out+4], 2;`,
};

const PTX = `${HEADER}
  .func (.reg .f32 sum) twiceFloat(.reg .f32 a) { add.f32 sum, a, a; ret; }
  .func (.reg .b32 sum) twiceInteger(.reg .b32 a) { add.u32 sum, a, a; ret; }
  .func (.reg .b32 sum) large(.reg .b32 a) { mov.u32 sum, a; ${'add.u32 sum, sum, 1;'.repeat(200)} }
  ${Object.entries(KERNELS)
    .map(([name, body]) => kernel(name, body))
    .join('')}`;

describeEachMode(PTX, ['unsigned*', 'unsigned'], (launch) => {
  async function run(name, block, words, n = 0) {
    const out = Uint32Array.from(words);
    await launch(name, { grid: 1, block }, out, n);
    return [...out];
  }

  test('a block may run with lanes waiting before a barrier, and with none after it', async () => {
    expect(await run('waitsInOneRegion', 4, [0, 1, 0, 1], 0)).toEqual([12, 11, 12, 11]);
    expect(await run('waitsInOneRegion', 4, [0, 1, 0, 1], 1)).toEqual([11, 11, 11, 11]);
  });

  test('a load that only steers a branch over nothing does not fault', async () => {
    expect(await run('branchesNowhere', 4, [0, 0, 0, 0], 1)).toEqual([2, 2, 2, 2]);
  });

  test('a constant that is passed to a function takes the type of its parameter', async () => {
    const { buffer } = Uint32Array.from(await run('passesConstants', 1, [0, 0, 0]));
    expect(new Float32Array(buffer)[0]).toBe(3);
    expect([...new Uint32Array(buffer, 4)]).toEqual([10, 12]);
  });

  test('registers keep their values across hundreds of calls to one function', async () => {
    const sums = [0, 1].map((thread) => CALLS * (2 * thread + 200 + CALLS - 1));
    expect(await run('callsOften', 2, [0, 0])).toEqual(sums);
  });

  test('a shared access uses its base as it is now', async () => {
    expect(await run('movesSharedBase', 1, [0, 0])).toEqual([2, 3]);
  });

  test('a warp that polls through a barrier of its own lets the others run', async () => {
    expect(await run('pollsThroughBarrier', 64, [0, 0])).toEqual([1, 2]);
  });
});
