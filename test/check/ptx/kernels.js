// Hand-written PTX with one mistake in each kernel. `<<a|b>>` is `a` in the faulty kernel, and `b` in
// its corrected twin. A comment names the findings that the faulty one must have at that line.
import { call } from '../../ptx/host/modes.js';

/** The addresses are of a word for each thread: its own, its neighbour's, and one in the other warp. */
export const START = `
  .shared .align 16 .b8 _ZZ1kPjE4tile[256], _ZN5space4wideE[1024], gate[8];
  .reg .b32 t, x, y, z, w, tile, wide, own, near, far, row; .reg .b64 out, mine, theirs, a, b, c, d;
  .reg .b16 h; .reg .pred first, low, p;
  mov.u32 t, %tid.x; setp.eq.u32 first, t, 0; setp.lt.u32 low, t, 32; mov.u32 x, t;
  ld.param.u64 out, [words]; mov.u32 tile, _ZZ1kPjE4tile; mov.u32 wide, _ZN5space4wideE;
  mad.lo.u32 own, t, 4, tile; mad.wide.u32 mine, t, 4, out; mad.lo.u32 row, t, 16, wide;
  xor.b32 y, t, 1; mad.lo.u32 near, y, 4, tile;
  xor.b32 y, t, 32; mad.lo.u32 far, y, 4, tile; mad.wide.u32 theirs, y, 4, out;`;

export const END =
  'mov.u32 y, %ctaid.x; mad.wide.u32 mine, y, 256, mine; st.global.u32 [mine+3072], x;';

const SYNC = '<<|bar.sync 0;>>';
const CLEAR = 'st.shared.u32 [own], 0; st.shared.v4.u32 [row], {0, 0, 0, 0}; bar.sync 0;';
const WMMA = 'sync.aligned.row.m16n16k16.global.f16';

/** Thread 0 hands a word to thread 32 of its own block, or of the next. */
const handOver = (release, acquire, grid) => ({
  shape: { grid },
  body: `mov.u32 y, %ctaid.x; mad.lo.u32 y, y, 64, t; setp.ne.u32 p, y, 0; @p bra reader;
    st.global.u32 [out+8], 5; // race
    ${release}
    reader: setp.ne.u32 p, y, ${64 * grid - 32}; @p bra done;
    wait: ${acquire}
    ld.global.u32 x, [out+8]; // race
    done:`,
});
const RAISE = 'st.volatile.global.u32 [out], 1;';
const UNTIL_RAISED = 'setp.eq.u32 p, z, 0; @p bra wait;';
const POLL = `ld.volatile.global.u32 z, [out]; ${UNTIL_RAISED}`;

const DEPOT = `.local .align 16 .b8 __local_depot0[48]; .reg .b64 %SP, %SPL;
  mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL; add.u64 b, %SPL, 32;`;

export const KERNELS = {
  'adjacent shared loads': {
    array: 'tile',
    body: `st.shared.u32 [own], t; // race
      ${SYNC} @low ld.shared.u32 x, [own+128]; // race`,
  },
  'a shared load of one address': `@first st.shared.u32 [tile], 9; // race
    ${SYNC} ld.shared.u32 x, [tile]; // race`,
  'scattered shared loads': `st.shared.u32 [own], t; // race
    ${SYNC} ld.shared.u32 x, [far]; // race`,
  'the last element of a vector': {
    array: 'wide',
    body: `st.shared.v4.u32 [row], {t, t, t, t}; // race
      ${SYNC} ld.shared.u8 x, [wide+31]; // race`,
  },
  'stores of other values': 'st.global.u32 [out], <<t|7>>; // race',
  'stores of other vectors':
    'cvt.u16.u32 h, <<t|7>>; st.global.v4.u16 [out], {1, 2, 3, h}; // race',
  'stores of other wide values':
    'cvt.u64.u32 a, <<t|7>>; shl.b64 a, a, 40; st.global.u64 [out], a; // race',
  'generic addresses': `cvt.u64.u32 a, own; cvta.shared.u64 a, a; selp.b64 a, a, mine, low; st.u32 [a], t; // race
    cvt.u64.u32 a, far; cvta.shared.u64 a, a; selp.b64 a, theirs, a, low; ${SYNC} ld.u32 x, [a]; // race`,
  'an index that wraps within a warp': `add.u32 y, t, -5; mul.wide.u32 a, y, 4; add.u64 a, a, out;
    setp.ge.u32 p, t, 5; @p st.global.u32 [a], t; // race
    ${SYNC} ld.global.u32 x, [out+8]; // race`,
  'stores from two blocks': {
    shape: { grid: 2 },
    body: 'mov.u32 y, %ctaid.x; mad.wide.u32 a, y, <<0|256>>, mine; st.global.u32 [a], y; // race',
  },
  'loads that only pass by a cache': `st.<<|volatile.>>global<<.cg|>>.u32 [mine], t; // race
    ld.<<|relaxed.gpu.>>global<<.cg|>>.u32 y, [theirs]; // race`,
  'a shared atomic': `${CLEAR} red.shared.add.u32 [tile], 1; // race
    ${SYNC} ld.shared.u32 x, [tile]; // race`,
  'a global atomic': `atom.global.add.u64 a, [out], 1; // race
    ${SYNC} ld.global.u32 x, [out+4]; // race`,
  'a warp barrier': `st.shared.u32 [own], t; // race
    <<shfl.sync.bfly.b32 y, t, 1, 31, -1|bar.warp.sync -1>>; ld.shared.u32 x, [near]; // race`,
  'the members of a warp barrier': `st.shared.u32 [own], t; // race
    and.b32 y, t, <<1|16>>; shl.b32 y, <<0x55555555|0xffff>>, y; bar.warp.sync y;
    ld.shared.u32 x, [near]; // race`,
  'a named barrier': {
    shape: { block: 96 },
    body: `setp.ge.u32 p, t, 64; @p bra done; @!low bra consumer;
      <<bar.arrive 1, 64;|>> st.shared.u32 [own], t; // race
      <<|bar.arrive 1, 64;>> bra done;
      consumer: bar.sync 1, 64; ld.shared.u32 x, [far]; // race
      done:`,
  },
  'a barrier in each warp': `st.shared.u32 [own], t; // race
    selp.u32 y, 1, <<2|1>>, low; bar.sync y, <<32|64>>; ld.shared.u32 x, [far]; // race`,
  'an mbarrier': `@first mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
    <<mbarrier.arrive.shared.b64 a, [gate];|>> st.shared.u32 [own], t; // race
    <<|mbarrier.arrive.shared.b64 a, [gate];>>
    wait: mbarrier.test_wait.shared.b64 p, [gate], a; @!p bra wait;
    ld.shared.u32 x, [far]; // race`,
  'a fence': handOver(`<<|membar.cta;>> ${RAISE}`, `${POLL} membar.cta;`, 1),
  'the scope of a fence': handOver(`fence.sc.<<cta|gpu>>; ${RAISE}`, `${POLL} membar.gl;`, 2),
  'a store that releases': handOver(
    'st.<<relaxed|release>>.gpu.global.u32 [out], 1;',
    `ld.acquire.gpu.global.u32 z, [out]; ${UNTIL_RAISED}`,
    2,
  ),
  'an atomic that acquires': handOver(
    'red.release.gpu.global.add.u32 [out], 1;',
    `atom.<<relaxed|acq_rel>>.gpu.global.or.b32 z, [out], 0; ${UNTIL_RAISED}`,
    2,
  ),
  'cp.async': `cp.async.ca.shared.global [own], [mine], 4; // race
    cp.async.wait_all; ${SYNC} ld.shared.u32 x, [far]; // race`,
  'the source of a padded cp.async': {
    error: /invalid address/,
    body: `@first cp.async.cg.shared.global [wide], [out+<<4096|4080>>], 16, 4; // overrun
    bar.sync 0; ld.shared.u32 x, [wide+12];`,
  },
  'a bulk copy': `@first mbarrier.init.shared.b64 [gate], 1; bar.sync 0;
    @first mbarrier.arrive.expect_tx.shared.b64 a, [gate], 256;
    @first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [out], 256, [gate]; // race
    <<|wait: mbarrier.try_wait.parity.shared.b64 p, [gate], 0; @!p bra wait;>>
    ld.shared.u32 x, [far]; // race`,
  ldmatrix: `st.shared.v4.u32 [row], {t, t, t, t}; // race
    ${SYNC} and.b32 y, t, 31; mad.lo.u32 y, y, 16, wide; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {x, z}, [y]; // race`,
  stmatrix: `and.b32 y, t, 31; mad.lo.u32 y, y, 16, wide; and.b32 z, t, <<63|31>>;
    stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [y], {z}; // race
    bar.sync 0; ld.shared.u32 x, [wide+124];`,
  'wmma.load': {
    error: /invalid address/,
    body: `wmma.load.c.${WMMA} {x, y, z, w}, [out+<<3616|3584>>], 16; // overrun
    bar.sync 0;`,
  },
  'wmma.store': `and.b32 y, t, <<63|31>>; wmma.store.d.${WMMA} [out], {1, 2, 3, y}, 32; // race`,
  malloc: `${call('malloc', [[64, 16]], [64, 'a'])} st.u32 [a], t; ld.u32 x, [a]; ${call('free', [[64, 'a']])}
    st.global.u32 [out], <<t|0>>; // race`,
  'a static array, overrun by a block': {
    array: 'tile',
    body: `${CLEAR} st.shared.u32 [own+<<256|0>>], t; // overrun`,
  },
  'a static array, overrun by far': {
    array: 'tile',
    body: 'st.shared.u32 [own+<<120000|0>>], t; // overrun',
  },
  'the byte before a static array': {
    array: 'wide',
    body: `${CLEAR} @first st.shared.u8 [wide+<<-1|0>>], t; // overrun`,
  },
  'the shared memory that is reserved for groups': `mov.u32 y, %reserved_smem_offset_1; red.shared.or.b32 [y], 0;
    st.shared.u32 [y+8], t; ld.shared.u32 z, [y+8];
    st.shared.u32 [tile], <<t|0>>; // race`,
  'dynamic shared memory': {
    shape: { sharedBytes: 252 },
    body: `mov.u32 y, dynamic; mad.lo.u32 y, t, 4, y; setp.lt.u32 p, t, <<64|63>>; @p st.shared.u32 [y], t; // overrun`,
  },
  'shared memory that nothing wrote': `<<@low|>> st.shared.u32 [own], t; bar.sync 0;
    ld.shared.u32 x, [far]; // uninitialized read`,
  'a misaligned vector': 'ld.global.v2.u32 {x, y}, [out+<<4|8>>]; // misaligned access',
  'a misaligned atomic': {
    error: /misaligned/,
    body: 'red.global.add.u32 [out+<<2|4>>], 1; // misaligned access',
  },
  'a store far beyond shared memory': {
    error: /shared/,
    body: 'st.shared.u32 [own+<<-100000|0>>], t; // overrun',
  },
  'a local array, at one index': `${DEPOT} add.u64 a, %SPL, 16; mov.u32 y, 0;
    loop: st.local.u32 [a], t; // overrun
    add.s64 a, a, 4; add.u32 y, y, 1; setp.lt.u32 p, y, <<5|4>>; @p bra loop;`,
  'a local array, at many': `${DEPOT} add.u64 a, %SP, 16; rem.u32 y, t, <<5|4>>; mul.wide.u32 c, y, 4;
    add.s64 a, c, a; st.u32 [a], t; // overrun`,
  'a local array with a name': {
    array: 'digits',
    body: '.local .align 4 .b8 other[8], digits[8]; st.local.u32 [other], t; st.local.u32 [digits+<<-4|4>>], t; // overrun',
  },
  'either of two local arrays': `${DEPOT} add.u64 a, %SP, 0; selp.b64 c, a, b, low; st.u32 [c+12], t;
    st.u32 [c+<<16|8>>], t; // overrun`,
  'a local array, or what alloca gave': `${DEPOT} mov.u64 c, b; @low alloca.u64 c, 16; st.local.u32 [c], t;
    st.local.u32 [b+<<16|12>>], t; // overrun`,
  'the distance between two local arrays': `${DEPOT} add.u64 a, %SPL, 0; sub.s64 c, b, a; add.s64 d, a, c;
    st.local.u32 [d], t;
    st.local.u32 [d+<<2|4>>], t; // misaligned access`,
  'barriers at two places': `setp.lt.u32 p, t, <<32|64>>; @p bra other;
    bar.sync 0; bra done; // divergent barrier
    other: bar.sync 0; // divergent barrier
    done:`,
  'a barrier that a warp reaches at two places': `setp.lt.u32 p, t, <<5|64>>; @p bra other;
    barrier.sync 0; bra done; // divergent barrier
    other: barrier.sync 0; // divergent barrier
    done:`,
  'a barrier after some have exited': `setp.ge.u32 p, t, 40; st.shared.u32 [own], t; // race
    @p exit; ${SYNC} ld.shared.u32 x, [far]; // race`,
};
