// Shuffles, votes, barriers and the special registers, for warps that keep together.
import { expect } from 'vitest';
import {
  eachThread,
  load,
  range,
  store,
  storePredicate,
  testCases,
  THREADS,
} from '../routines/support/cases.js';

const maskOf = (lanes) => lanes.reduce((mask, lane) => mask | (1n << BigInt(lane)), 0n);

/** The lane that is read within a segment of `width` lanes, or undefined if it is out of range. */
function sourceOf(mode, lane, b, width) {
  const first = lane - (lane % width);
  const source = { up: lane - b, down: lane + b, bfly: lane ^ b, idx: first + (b % width) }[mode];
  // A butterfly may read from an earlier segment, but not from a later one.
  return (mode === 'up' ? source >= first : source < first + width) ? source : undefined;
}

/** `b` is a number, or a function of the thread. */
function shuffleCase(mode, width, b) {
  const isConstant = typeof b === 'number';
  const distances = eachThread((t) => (isConstant ? b : b(t)));
  const c = ((32 - width) << 8) | (mode === 'up' ? 0 : 31);
  const sources = eachThread((t) => sourceOf(mode, t % 32, distances[t] % 32, width));
  return {
    name: `shfl.${mode} in segments of ${width}, by ${isConstant ? b : "each lane's own operand"}`,
    inputs: [eachThread((t) => 0x80000000 + t), distances],
    outputs: 2,
    body: `${load(0, '%r1', '%r2')}
      shfl.sync.${mode}.b32 %r1|%p1, %r1, ${isConstant ? b : '%r2'}, ${c}, -1;
      ${store(2, '%r1')} ${storePredicate(3, '%p1')}`,
    check([values, flags]) {
      expect(values).toEqual(
        eachThread((t) => BigInt(0x80000000 + t - (t % 32) + (sources[t] ?? t % 32))),
      );
      expect(flags).toEqual(sources.map((source) => BigInt(source !== undefined)));
    },
  };
}

const shuffles = ['up', 'down', 'bfly', 'idx'].flatMap((mode) =>
  [32, 8].flatMap((width) =>
    [0, 1, 17, 31, 33, (t) => (t * 7) % 40].map((b) => shuffleCase(mode, width, b)),
  ),
);

const VOTES = {
  'all.pred': (votes) => BigInt(votes.every(([, vote]) => vote)),
  'any.pred': (votes) => BigInt(votes.some(([, vote]) => vote)),
  'uni.pred': (votes) => BigInt(new Set(votes.map(([, vote]) => vote)).size === 1),
  'ballot.b32': (votes) => maskOf(votes.filter(([, vote]) => vote).map(([lane]) => lane)),
};

/** Tiles of eight vote apart: all for, all against, and with only one for or against. */
const voteOf = (t) => [true, false, t % 8 === 7, t % 8 !== 0][(t >> 3) % 4];

const votes = Object.entries(VOTES).flatMap(([form, outcome]) =>
  [32, 8].flatMap((width) =>
    ['', '!'].map((negation) => {
      const tileOf = (t) => range(width, (at) => (t % 32) - (t % width) + at);
      const isBallot = form.endsWith('b32');
      return {
        name: `vote.${form} of ${negation}p in tiles of ${width}`,
        inputs: [eachThread((t) => Number(voteOf(t))), eachThread((t) => maskOf(tileOf(t)))],
        outputs: 1,
        body: `${load(0, '%r1', '%r2')} setp.ne.u32 %p0, %r1, 0;
          vote.sync.${form} ${isBallot ? '%r3' : '%p1'}, ${negation}%p0, %r2;
          ${isBallot ? store(2, '%r3') : storePredicate(2, '%p1')}`,
        check([results]) {
          const cast = (lane) => [lane, voteOf(lane) !== (negation === '!')];
          expect(results).toEqual(eachThread((t) => outcome(tileOf(t).map(cast))));
        },
      };
    }),
  ),
);

const REDUCTIONS = {
  'popc.u32': (count) => count,
  'and.pred': (count) => count === THREADS,
  'or.pred': (count) => count > 0,
};

const reductions = Object.entries(REDUCTIONS).flatMap(([form, outcome]) =>
  [0, 1, THREADS - 1, THREADS].map((count) => ({
    name: `bar.red.${form} with ${count} threads for`,
    outputs: 1,
    body: `setp.ge.u32 %p0, %t, ${count};
      bar.red.${form} ${form === 'popc.u32' ? `%r1, 0, !%p0; ${store(0, '%r1')}` : `%p1, 0, !%p0; ${storePredicate(0, '%p1')}`}`,
    check: ([results]) => expect(results).toEqual(eachThread(() => BigInt(outcome(count)))),
  })),
);

const lanesWhere = (holds) => (t) => maskOf(range(32).filter((lane) => holds(lane, t % 32)));
const SPECIALS = {
  laneid: (t) => t % 32,
  lanemask_eq: lanesWhere((lane, own) => lane === own),
  lanemask_lt: lanesWhere((lane, own) => lane < own),
  lanemask_le: lanesWhere((lane, own) => lane <= own),
  lanemask_gt: lanesWhere((lane, own) => lane > own),
  lanemask_ge: lanesWhere((lane, own) => lane >= own),
  'ntid.x': () => THREADS,
  'ntid.z': () => 1,
  'nctaid.y': () => 1,
  dynamic_smem_size: () => 0,
};

const specials = Object.entries(SPECIALS).map(([name, valueOf]) => ({
  name: `%${name}`,
  outputs: 1,
  body: `mov.u32 %r1, %${name}; ${store(0, '%r1')}`,
  check: ([values]) => expect(values).toEqual(eachThread((t) => BigInt(valueOf(t)))),
}));

testCases('warps', { sm: 80, alsoInterpreted: true }, [
  ...shuffles,
  ...votes,
  ...reductions,
  ...specials,
  {
    name: 'activemask holds the caller, and no lane that took the other branch',
    outputs: 1,
    body: `and.b32 %r1, %t, 3; setp.eq.u32 %p0, %r1, 0;
      @%p0 bra SKIP; activemask.b32 %r1; ${store(0, '%r1')} SKIP:`,
    check([masks]) {
      const isRight = (mask, t) =>
        t % 4 === 0 || (mask & (0x11111111n | (1n << BigInt(t % 32)))) === 1n << BigInt(t % 32);
      expect(masks.map(isRight)).toEqual(eachThread(() => true));
    },
  },
]);
