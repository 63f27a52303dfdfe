// cp.async, and the mbarriers that wait for it.
import { expect } from 'vitest';
import { cell, eachThread, load, range, store, storePredicate } from './support/cases.js';
import { testCases, THREADS } from './support/cases.js';
import { pack, seeded } from './support/numbers.js';

const random = seeded(2);
const SOURCES = eachThread(() => range(16, () => BigInt(1 + random(200))));
const PACKED = SOURCES.map((bytes) => pack(bytes, 8));
const UNTOUCHED = 0xee;

/** Each thread copies its own cell to shared memory. `read` says how many bytes it should read. */
function copyCase(modifiers, bytes, more, read) {
  return {
    name: `cp.async.${modifiers}, ${bytes}${more}`,
    inputs: [PACKED, eachThread((t) => t % (bytes + 1))],
    memory: new Uint8Array(16 * THREADS).fill(UNTOUCHED),
    inShared: true,
    body: `
      ${load(1, '%r1')}
      setp.eq.u32 %p1, %r1, 0;
      createpolicy.fractional.L2::evict_last.b64 %d1, 1.0;
      // A source of which nothing is read need not exist.
      ${/%[rp]1/.test(more) ? 'selp.b64 %d0, 16, %cell, %p1;' : 'mov.b64 %d0, %cell;'}
      sub.u64 %d0, %d0, 16;
      mad.lo.u32 %r0, %t, 16, %shared;
      sub.u32 %r0, %r0, 32;
      cp.async.${modifiers} [%r0+32], [%d0+16], ${bytes}${more};
      cp.async.commit_group;
      cp.async.wait_group 0;`,
    check(_, memory) {
      const byteAt = (t, i) => (i < read(t % (bytes + 1)) ? Number(SOURCES[t][i]) : 0);
      expect([...memory]).toEqual(
        eachThread((t) => range(16, (i) => (i < bytes ? byteAt(t, i) : UNTOUCHED))).flat(),
      );
    },
  };
}

testCases('cp.async', { sm: 80 }, [
  ...[4, 8, 16].flatMap((bytes) => [
    copyCase('ca.shared.global', bytes, '', () => bytes),
    copyCase('ca.shared.global', bytes, ', %r1', (size) => size),
  ]),
  copyCase('cg.shared::cta.global.L2::128B', 16, ', 16', () => 16),
  copyCase('cg.shared.global', 16, ', 5', () => 5),
  copyCase('cg.shared.global', 16, ', %p1', (size) => (size ? 16 : 0)),
  copyCase('cg.shared.global.L2::cache_hint', 16, ', %d1', () => 16),
  copyCase('ca.shared.global.L2::cache_hint', 8, ', %r1, %d1', (size) => size),
]);

const BARRIER = '[window+4096]';

/** The body runs between the barrier's setting up and its end. %p3 is true in the first thread. */
const withBarrier = (count, body) => `
  setp.eq.u32 %p3, %t, 0;
  @%p3 mbarrier.init.shared.b64 ${BARRIER}, ${count};
  bar.sync 0;
  ${body}
  bar.sync 0;
  @%p3 mbarrier.inval.shared.b64 ${BARRIER};`;

const waitFor = (label, form, state) => `
  ${label}: mbarrier.${form}.shared.b64 %p0, ${BARRIER}, ${state};
  @!%p0 bra ${label};`;

/** One thread takes the steps. Each has a result that it leaves in %r0 or %p0, or none. */
function script(name, count, steps) {
  const results = steps.map(([, result]) => result).filter((result) => result !== undefined);
  let slot = 0;
  const keep = (result) =>
    typeof result === 'boolean' ? storePredicate(slot++, '%p0') : store(slot++, '%r0');
  const lines = steps.map(
    ([line, result]) => `${line};${result === undefined ? '' : keep(result)}`,
  );
  return {
    name,
    outputs: results.length,
    body: withBarrier(count, `@!%p3 bra END; ${lines.join('\n')} END:`),
    check: (slots) => expect(slots.map(([first]) => first)).toEqual(results.map(BigInt)),
  };
}

const arrive = (form = 'arrive', more = '') => [
  `mbarrier.${form}.shared.b64 %d0, ${BARRIER}${more}`,
];
const change = (form, count) => [`mbarrier.${form}.shared.b64 ${BARRIER}, ${count}`];
const isOver = (result) => [`mbarrier.test_wait.shared.b64 %p0, ${BARRIER}, %d0`, result];
const parity = (bit, result) => [
  `mbarrier.test_wait.parity.shared.b64 %p0, ${BARRIER}, ${bit}`,
  result,
];
const pending = (count) => ['mbarrier.pending_count.b64 %r0, %d0', count];

/** Each thread ends with the cell of the thread at the other end of the block. */
const READ_OPPOSITE = `
  sub.u32 %r0, ${THREADS - 1}, %t;
  mad.lo.u32 %r0, %r0, 16, %shared;
  ld.shared.v2.b64 {%d2, %d3}, [%r0];
  st.global.v2.b64 ${cell(1)}, {%d2, %d3};`;

const reversal = (name, count, body) => ({
  name,
  inputs: [PACKED],
  outputs: 1,
  body: withBarrier(
    count,
    `mad.lo.u32 %r0, %t, 16, %shared;
     st.shared.v2.b64 [%r0], {0, 0};
     bar.sync 0;
     ${body}
     ${READ_OPPOSITE}`,
  ),
  check: ([slot]) => expect(slot).toEqual(PACKED.toReversed()),
});

testCases('mbarrier', { sm: 80 }, [
  script('a phase ends with its last arrival, and the next expects as many', 2, [
    ...[parity(0, false), parity(1, true), arrive(), isOver(false), arrive(), isOver(true)],
    ...[parity(0, true), arrive(), isOver(false), parity(1, false), arrive(), parity(1, true)],
  ]),
  script('a state holds the count from before its arrival', 2 ** 20 - 1, [
    ...[arrive('arrive.noComplete', ', 5'), pending(2 ** 20 - 1)],
    ...[arrive('arrive.noComplete', `, ${2 ** 20 - 7}`), pending(2 ** 20 - 6), isOver(false)],
    ...[arrive(), isOver(true)],
  ]),
  script('a thread that drops out counts now, and is not expected again', 4, [
    ...[arrive('arrive_drop'), arrive('arrive_drop.noComplete', ', 2'), isOver(false)],
    ...[arrive(), isOver(true), arrive(), isOver(true)],
  ]),
  script('a generic address names the same barrier', 2, [
    ['cvta.shared.u64 %d1, window'],
    ['mbarrier.arrive.b64 _, [%d1+4096]'],
    ...[parity(0, false), arrive(), ['mbarrier.test_wait.b64 %p0, [%d1+4096], %d0', true]],
  ]),
  reversal(
    'a phase waits for the copies of those that arrive',
    THREADS,
    `cp.async.cg.shared.global [%r0], ${cell(0)}, 16;
     cp.async.mbarrier.arrive.shared.b64 ${BARRIER};
     ${arrive()};
     ${waitFor('WAIT', 'test_wait', '%d0')}`,
  ),
  reversal(
    'with .noinc, the copies are the arrivals',
    THREADS,
    `cp.async.cg.shared.global [%r0], ${cell(0)}, 16;
     cp.async.mbarrier.arrive.noinc.shared.b64 ${BARRIER};
     ${waitFor('WAIT', 'test_wait.parity', 0)}
     cp.async.wait_all;`,
  ),
  {
    name: 'a lane may wait for another of its own warp',
    outputs: 1,
    body: withBarrier(
      1,
      `setp.eq.u32 %p1, %t, 31;
       @%p1 bra SEND;
       ${waitFor('WAIT', 'test_wait.parity', 0)}
       bra RECEIVE;
       SEND:
       st.shared.u32 [window], 42;
       ${arrive()};
       RECEIVE:
       ld.shared.u32 %r0, [window];
       ${store(0, '%r0')}`,
    ),
    check: ([slot]) => expect(new Set(slot)).toEqual(new Set([42n])),
  },
]);

const bulkLoad = (to) => `
  fence.proxy.async;
  bar.sync 0;
  @%p3 mbarrier.arrive.expect_tx.release.cta.shared::cta.b64 _, ${BARRIER}, ${16 * THREADS};
  and.b32 %r1, %t, 3;
  setp.eq.u32 %p1, %r1, 0;
  @%p1 cp.async.bulk.${to}.global.mbarrier::complete_tx::bytes [%r0], ${cell(0)}, 64, ${BARRIER};
  ${waitFor('WAIT', 'try_wait.parity.acquire.cta', '0, 1000')}`;

testCases('the mbarriers and bulk copies of sm_90', { sm: 90 }, [
  script('an arrival may count as several', 5, [
    ...[arrive('arrive', ', 3'), isOver(false), arrive('arrive_drop', ', 2'), isOver(true)],
    ...[arrive('arrive.relaxed.cta', ', 3'), isOver(true)],
  ]),
  script('a phase also waits for its transactions', 1, [
    ...[change('expect_tx', 100), arrive('arrive.expect_tx', ', 28'), isOver(false)],
    ...[change('complete_tx', 127), isOver(false), change('complete_tx', 1), isOver(true)],
  ]),
  script('transactions may complete before they are expected', 2, [
    ...[change('complete_tx', 2 ** 20 - 1), arrive(), isOver(false)],
    ...[arrive('arrive_drop.expect_tx', `, ${2 ** 20 - 1}`), isOver(true), arrive(), isOver(true)],
  ]),
  reversal('a bulk copy to shared memory', 1, bulkLoad('shared::cta')),
  reversal("a bulk copy to the cluster's, which is the block's", 1, bulkLoad('shared::cluster')),
  {
    name: 'a bulk copy to global memory',
    inputs: [PACKED],
    outputs: 1,
    body: `
      cp.async.bulk.prefetch.L2.global ${cell(0)}, 16;
      ld.global.v2.b64 {%d2, %d3}, ${cell(0)};
      mad.lo.u32 %r0, %t, 16, %shared;
      st.shared.v2.b64 [%r0], {%d2, %d3};
      fence.proxy.async;
      bar.sync 0;
      setp.eq.u32 %p0, %t, 0;
      @%p0 cp.async.bulk.global.shared::cta.bulk_group ${cell(1)}, [window], ${16 * (THREADS - 1)};
      cp.async.bulk.commit_group;
      cp.async.bulk.wait_group.read 0;
      cp.async.bulk.wait_group 0;`,
    check: ([slot]) => expect(slot).toEqual(PACKED.with(-1, 0n)),
  },
]);
