import { expect } from 'vitest';
import { eachThread, load, range, store, storePredicate, testCases } from './support/cases.js';
import { FORMATS, seeded } from './support/numbers.js';

const maskOf = (lanes) => lanes.reduce((mask, lane) => mask | (1n << BigInt(lane)), 0n);

/** Each gives the team of a thread. A team of 0 skips the instruction. */
const TEAMS = {
  'the whole warp': () => 1,
  'interleaved teams': (t) => 1 + (t % 3),
  'some of the lanes': (t) => (t % 32 === 31 ? 2 : Number(t % 5 > 1)),
};

/** `expected` takes the team's lanes and values, and the thread's own value. */
function teamCases(name, values, instruction, expected) {
  const hasFlag = instruction.includes('%p1');
  return Object.entries(TEAMS).map(([teams, teamOf]) => {
    const valueOf = (t, lane) => values[t - (t % 32) + lane];
    const lanesOf = (t) => range(32).filter((lane) => teamOf(t - (t % 32) + lane) === teamOf(t));
    return {
      name: `${name}, for ${teams}`,
      inputs: [eachThread((t) => (teamOf(t) ? maskOf(lanesOf(t)) : 0)), values],
      outputs: 2,
      body: `
        ${load(0, '%r0', '%d1')}
        cvt.u32.u64 %r1, %d1;
        setp.eq.u32 %p0, %r0, 0;
        @%p0 bra SKIP;
        ${instruction};
        ${store(2, '%r2')}
        ${hasFlag ? storePredicate(3, '%p1') : ''}
        SKIP:`,
      check([results, flags]) {
        const team = (t) => lanesOf(t).map((lane) => ({ lane, value: valueOf(t, lane) }));
        const wanted = eachThread((t) => (teamOf(t) ? expected(team(t), values[t]) : 0n));
        expect(results).toEqual(wanted);
        if (hasFlag) expect(flags).toEqual(wanted.map((mask) => BigInt(mask !== 0n)));
      },
    };
  });
}

const random = seeded(1);

function matchCases(type) {
  const { edges } = FORMATS[type];
  const value = type === 'b64' ? '%d1' : '%r1';
  const peers = (team, own) => team.filter((each) => each.value === own).map(({ lane }) => lane);
  return [
    ...teamCases(
      `match.any.${type}`,
      eachThread(() => edges[random(8)]),
      `match.any.sync.${type} %r2, ${value}, %r0`,
      (team, own) => maskOf(peers(team, own)),
    ),
    // One thread differs, and only in its top bit.
    ...teamCases(
      `match.all.${type}`,
      eachThread((t) => edges[t === 38 ? 5 : 1]),
      `match.all.sync.${type} %r2|%p1, ${value}, %r0`,
      (team, own) => (peers(team, own).length === team.length ? maskOf(peers(team, own)) : 0n),
    ),
  ];
}

const REDUCTIONS = {
  add: [(a, b) => a + b, 'u32', 's32'],
  min: [(a, b) => (a < b ? a : b), 'u32', 's32'],
  max: [(a, b) => (a > b ? a : b), 'u32', 's32'],
  and: [(a, b) => a & b, 'b32'],
  or: [(a, b) => a | b, 'b32'],
  xor: [(a, b) => a ^ b, 'b32'],
};

function reduxCases(operation, combine, type) {
  const { edges, encode, decode } = FORMATS[type];
  const bitOf = (t) => encode((1 << t) ^ (operation === 'and' ? ~0 : 0));
  return teamCases(
    `redux.${operation}.${type}`,
    eachThread((t) => (type === 'b32' ? bitOf(t % 7) : edges[random(8)])),
    `redux.sync.${operation}.${type} %r2, %r1, %r0`,
    (team) => encode(team.map(({ value }) => decode(value)).reduce(combine)),
  );
}

testCases('collectives', { sm: 80 }, [
  ...['b32', 'b64'].flatMap(matchCases),
  ...Object.entries(REDUCTIONS).flatMap(([operation, [combine, ...types]]) =>
    types.flatMap((type) => reduxCases(operation, combine, type)),
  ),
  {
    name: 'lanes that have exited are left out',
    outputs: 2,
    body: `
      and.b32 %r0, %t, 31;
      setp.gt.u32 %p0, %r0, 9;
      @%p0 exit;
      redux.sync.add.u32 %r1, %r0, 0xffffffff;
      match.all.sync.b32 %r2, 7, 0xffffffff;
      ${store(0, '%r1', '%r2')}`,
    check: (slots) =>
      expect(slots).toEqual([45n, 1023n].map((all) => eachThread((t) => (t % 32 > 9 ? 0n : all)))),
  },
]);

testCases(
  'elect',
  { sm: 90 },
  Object.entries(TEAMS).map(([teams, teamOf]) => {
    const teamAt = (t) => range(32, (i) => t - (t % 32) + i).filter((u) => teamOf(u) === teamOf(t));
    return {
      name: `one member leads, and all know which, for ${teams}`,
      inputs: [eachThread((t) => maskOf(teamAt(t).map((u) => u % 32)))],
      outputs: 2,
      body: `
        ${load(0, '%r0')}
        elect.sync %r1|%p1, %r0;
        ${store(1, '%r1')}
        ${storePredicate(2, '%p1')}`,
      check([leaders, flags]) {
        const elected = (t) => teamAt(t).filter((u) => flags[u]);
        expect(eachThread((t) => elected(t).map((u) => BigInt(u % 32)))).toEqual(
          leaders.map((leader) => [leader]),
        );
      },
    };
  }),
);
