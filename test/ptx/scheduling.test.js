// Control flow that parts the lanes of a warp, and threads that wait for each other.
import { expect } from 'vitest';
import { eachThread, store, testCases, THREADS } from './routines/support/cases.js';

const expectEach = (values, valueOf) =>
  expect(values).toEqual(eachThread((t) => BigInt(valueOf(t))));

const ODD = 'and.b32 %r1, %t, 1; setp.ne.u32 %p0, %r1, 0;';

testCases('independent thread scheduling', { sm: 80 }, [
  {
    name: 'every thread takes a lock in turn, and releases it after its loop',
    memory: new Uint32Array(2),
    body: `SPIN: atom.acquire.gpu.global.cas.b32 %r1, [%memory], 0, 1;
      setp.ne.u32 %p0, %r1, 0; @%p0 bra SPIN;
      ld.global.u32 %r2, [%memory+4]; add.u32 %r2, %r2, 1; st.global.u32 [%memory+4], %r2;
      st.release.gpu.global.u32 [%memory], 0;`,
    check: (_, memory) => expect([...memory]).toEqual([0, THREADS]),
  },
  {
    name: 'threads hand a turn on from the last to the first, counting as they spin',
    memory: Uint32Array.of(THREADS - 1),
    body: `mov.u32 %r2, 0;
      SPIN: ld.volatile.global.u32 %r1, [%memory]; add.u32 %r2, %r2, 1;
      setp.ne.u32 %p0, %r1, %t; setp.ne.and.u32 %p0, %r2, 0, %p0; @%p0 bra SPIN;
      sub.u32 %r1, %t, 1; st.volatile.global.u32 [%memory], %r1;`,
    check: (_, memory) => expect([...memory]).toEqual([0xffffffff]),
  },
  {
    name: 'a loop that a flag ends lets the thread that sets it run',
    memory: new Uint32Array(1),
    outputs: 1,
    body: `setp.eq.u32 %p0, %t, 5; @%p0 bra SET;
      mov.u32 %r2, 0;
      SPIN: ld.volatile.global.u32 %r1, [%memory]; setp.eq.u32 %p1, %r1, 0; @%p1 bra AGAIN;
      ${store(0, '%r1')} mov.u32 %r2, 1;
      AGAIN: setp.eq.u32 %p1, %r2, 0; @%p1 bra SPIN;
      bra DONE;
      SET: st.volatile.global.u32 [%memory], 7;
      DONE:`,
    check: ([seen]) => expectEach(seen, (t) => (t === 5 ? 0 : 7)),
  },
  {
    name: 'shuffles meet from different branches, each with its own registers',
    outputs: 1,
    body: `${ODD} @%p0 bra OTHER;
      add.u32 %r2, %t, 100; shfl.sync.bfly.b32 %r3, %r2, 1, 31, -1; bra DONE;
      OTHER: add.u32 %r4, %t, 200; shfl.sync.bfly.b32 %r5, %r4, 3, 31, -1; add.u32 %r3, %r5, 1000;
      DONE: ${store(0, '%r3')}`,
    check: ([values]) => expectEach(values, (t) => (t % 2 ? 1100 + (t ^ 3) : 200 + (t ^ 1))),
  },
  {
    name: 'a vote meets from different turns of a loop',
    outputs: 1,
    body: `and.b32 %r1, %t, 3; mov.u32 %r2, 0; setp.ge.u32 %p2, %r1, 2;
      TURN: setp.ne.u32 %p0, %r1, %r2; @%p0 bra NEXT;
      vote.sync.ballot.b32 %r3, %p2, -1;
      NEXT: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 4; @%p1 bra TURN;
      ${store(0, '%r3')}`,
    check: ([values]) => expectEach(values, () => 0xcccccccc),
  },
  {
    name: 'the lanes of a warp reach a barrier from different branches',
    memory: new Uint32Array(THREADS),
    outputs: 1,
    body: `${ODD} mad.wide.u32 %d1, %t, 4, %memory; xor.b32 %r2, %t, 33; mad.wide.u32 %d2, %r2, 4, %memory;
      @%p0 bra OTHER;
      st.global.u32 [%d1], 1; barrier.sync 0; ld.global.u32 %r3, [%d2]; bra DONE;
      OTHER: st.global.u32 [%d1], %t; barrier.sync 0; ld.global.u32 %r3, [%d2];
      DONE: ${store(0, '%r3')}`,
    check: ([values]) => expectEach(values, (t) => (t % 2 ? 1 : t ^ 33)),
  },
  {
    name: 'the second warp produces for the first, through named barriers',
    memory: new Uint32Array(32),
    outputs: 1,
    body: `and.b32 %r1, %t, 31; mad.wide.u32 %d1, %r1, 4, %memory; mov.u32 %r2, 1; mov.u32 %r3, 0;
      setp.ge.u32 %p0, %t, 32;
      TURN: @%p0 bra PRODUCE;
      bar.arrive 1, 64; bar.sync 2, 64;
      ld.global.u32 %r4, [%d1]; mad.lo.u32 %r3, %r3, 100, %r4; bra NEXT;
      PRODUCE: bar.sync 1, 64;
      add.u32 %r4, %r1, %r2; st.global.u32 [%d1], %r4; bar.arrive 2, 64;
      NEXT: add.u32 %r2, %r2, 1; setp.le.u32 %p1, %r2, 3; @%p1 bra TURN;
      ${store(0, '%r3')}`,
    check: ([values]) => expectEach(values, (t) => (t < 32 ? 10101 * t + 10203 : 0)),
  },
]);

const FUNCTIONS = `
  .func (.reg .u32 result) fibonacci(.reg .u32 n) {
    .reg .u32 a, b; .reg .pred small, odd;
    mov.u32 result, n; setp.lt.u32 small, n, 2; @small ret;
    and.b32 a, n, 1; setp.ne.u32 odd, a, 0;
    sub.u32 a, n, 1; call (a), fibonacci, (a);
    sub.u32 b, n, 2; call (b), fibonacci, (b);
    // A predicate must outlive the calls too.
    @odd add.u32 result, a, b;
    @!odd add.u32 result, b, a;
    and.b32 a, n, 1; selp.u32 b, 1, 0, odd; xor.b32 a, a, b; add.u32 result, result, a;
    ret;
  }
  .func (.param .b32 result) twice(.param .b32 n) {
    .reg .u32 a; ld.param.b32 a, [n]; shl.b32 a, a, 1; st.param.b32 [result], a; ret;
  }
  .func (.param .b32 result) square(.param .b32 n) {
    .reg .u32 a; ld.param.b32 a, [n]; mul.lo.u32 a, a, a; st.param.b32 [result], a; ret;
  }
  .global .align 8 .u64 table[2] = {twice, square};`;

const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

testCases('control flow', { sm: 80, prologue: FUNCTIONS, alsoInterpreted: true }, [
  {
    name: 'each lane recurses to a depth of its own',
    outputs: 1,
    body: `rem.u32 %r1, %t, 11; call (%r2), fibonacci, (%r1); ${store(0, '%r2')}`,
    check: ([values]) => expectEach(values, (t) => fibonacci(t % 11)),
  },
  {
    name: 'each lane calls the function that it points to',
    outputs: 1,
    body: `and.b32 %r1, %t, 1; mov.u64 %d1, table; mad.wide.u32 %d1, %r1, 8, %d1; ld.global.u64 %d1, [%d1];
      .param .b32 argument; .param .b32 returned;
      form: .callprototype (.param .b32 _) _ (.param .b32 _);
      st.param.b32 [argument], %t; call (returned), %d1, (argument), form; ld.param.b32 %r2, [returned];
      ${store(0, '%r2')}`,
    check: ([values]) => expectEach(values, (t) => (t % 2 ? t * t : 2 * t)),
  },
  {
    name: 'brx.idx enters a loop in the middle',
    outputs: 1,
    body: `rem.u32 %r1, %t, 3; mov.u32 %r2, 0;
      targets: .branchtargets A, B, C;
      brx.idx %r1, targets;
      A: mad.lo.u32 %r2, %r2, 10, 1;
      B: mad.lo.u32 %r2, %r2, 10, 2;
      C: mad.lo.u32 %r2, %r2, 10, 3; setp.lt.u32 %p0, %r2, 100; @%p0 bra A;
      ${store(0, '%r2')}`,
    check: ([values]) => expectEach(values, (t) => [123, 23123, 3123][t % 3]),
  },
  {
    name: 'alloca gives each thread memory of its own size',
    outputs: 1,
    body: `stacksave.u64 %d3; mad.wide.u32 %d1, %t, 4, 4; alloca.u64 %d2, %d1, 4; alloca.u64 %d4, 4, 4;
      add.u64 %d2, %d2, %d1; st.local.u32 [%d2+-4], %t; st.local.u32 [%d4], 1000;
      ld.local.u32 %r1, [%d2+-4]; stackrestore.u64 %d3; ${store(0, '%r1')}`,
    check: ([values]) => expectEach(values, (t) => t),
  },
  {
    name: 'a loop of compare-and-swap counts every thread',
    memory: new Uint32Array(1),
    body: `ld.global.u32 %r1, [%memory];
      RETRY: add.u32 %r2, %r1, %t; atom.global.cas.b32 %r3, [%memory], %r1, %r2;
      setp.ne.u32 %p0, %r3, %r1; mov.u32 %r1, %r3; @%p0 bra RETRY;`,
    check: (_, [sum]) => expect(sum).toBe((THREADS * (THREADS - 1)) / 2),
  },
]);
