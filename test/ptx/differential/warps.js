// Statements that the members of a warp run together.
import { cellsOf } from './barriers.js';
import { counting, diverged, note, ROLLED } from './control.js';

export const EVERY_LANE = '0xffffffffu';

const fits = (w, scope) => w.hasWarpFunctions && scope.members !== undefined;
const among = (scope, members) => ({ ...scope, hasBlock: false, members });

/** What a ballot gives for lanes outside its mask is not promised, if they vote at the same time. */
const ballot = ({ members, isTiled }, test) =>
  `(__ballot_sync(${members}, ${test})${isTiled ? ` & ${members}` : ''})`;

/** Returns a declaration, and the start of a statement that runs only if `source` is a live member. */
function guard(w, scope, source) {
  if (scope.members === EVERY_LANE && w.hasWholeWarps && !w.hasReturns) return ['', ''];
  return [`u32 present = ${ballot(scope, 'true')};`, `if (present >> ((${source}) & 31) & 1)`];
}

/** Picks a kind of shuffle. Returns its call on a value, and the lane that it may read. */
function shuffle(w, scope) {
  const width = w.pick([32, 32, 32, 16, 8, 4, 2]);
  const by = w.pick([1, 2, 1 + w.random(31), '(a & 31)', `(${w.index(scope)} & 31)`, '(v & 7)']);
  const [name, source] = w.pick([
    ['shfl', `(lane & -${width}) | (${by} & ${width - 1})`],
    ['shfl_up', `lane - ${by}`],
    ['shfl_down', `lane + ${by}`],
    ['shfl_xor', `lane ^ ${by}`],
  ]);
  return { call: (value) => `__${name}_sync(${scope.members}, ${value}, ${by}, ${width})`, source };
}

export const warps = {
  'a shuffle': {
    weight: 16,
    fits,
    write(w, scope) {
      const { call, source } = shuffle(w, scope);
      const [declaration, ifPresent] = guard(w, scope, source);
      const [got, use] = w.pick([
        [`u32 got = ${call(w.value(scope))};`, w.pick([note('got'), 'x = got;', 'u = got;'])],
        [`u32 got = ${call(w.pick(['u', 'x', 'v']))};`, 'v += got;'],
        [`u64 got = ${call(w.widened(scope))};`, 'w ^= got;'],
        [`float got = ${call(`(float)(${w.value(scope, 0)} & 1023)`)};`, note('(u32)got')],
      ]);
      return `{ ${declaration} ${got} ${ifPresent} ${use} }`;
    },
  },
  'a vote': {
    weight: 7,
    fits,
    write(w, scope) {
      const test = w.condition(scope);
      const other = `(__${w.pick(['any', 'all', 'uni'])}_sync(${scope.members}, ${test}) != 0)`;
      const result = w.oneIn(2) ? ballot(scope, test) : other;
      return w.oneIn(3) ? `u = ${result};` : note(result);
    },
  },
  'a match or a warp reduction': {
    weight: 2,
    fits,
    write(w, scope) {
      const name = w.pick(['match_any', 'reduce_add', 'reduce_min', 'reduce_xor']);
      return note(`__${name}_sync(${scope.members}, ${w.value(scope, 0)} & 0x80000006u)`);
    },
  },
  'an exchange within a warp': {
    weight: 4,
    fits: (w, scope) => fits(w, scope) && w.hasSharedRoom,
    write(w, scope) {
      const { cell, from } = cellsOf(w);
      const source = w.pick([`lane ^ ${1 + w.random(31)}`, '31 - lane', '(lane + a) % 32', '0']);
      const [declaration, ifPresent] = guard(w, scope, source);
      const meet = `__syncwarp(${scope.members});`;
      return `{ ${declaration} ${cell('t')} = ${from(w.value(scope))}; ${meet}
        ${ifPresent} ${note(`fold(${cell(`t - lane + (${source})`)})`)} ${scope.inLoop ? meet : ''} }`;
    },
  },
  'a branch by warps': {
    weight: 3,
    nests: true,
    fits,
    write(w, scope) {
      const test = w.pick([
        't < 32',
        't / 32 % 2',
        `__any_sync(${scope.members}, ${w.condition(scope)})`,
      ]);
      return `if (${test}) ${w.together(among(scope, scope.members))}`;
    },
  },
  'a mask from a ballot': {
    weight: 5,
    nests: true,
    fits,
    write(w, scope) {
      const [test, mask, rest] = ['test', 'mask', 'rest'].map((stem) => w.name(stem));
      // Both sides may reach a ballot in the same function.
      const side = (members) => w.together({ ...among(scope, members), isTiled: true });
      const start = `bool ${test} = ${w.condition(scope)}; u32 ${mask} = ${ballot(scope, test)};`;
      if (w.oneIn(2)) return `{ ${start} if (${test}) ${w.together(among(scope, mask))} }`;
      return `{ ${start} u32 ${rest} = ${ballot(scope, `!${test}`)};
        if (${test}) ${side(mask)} else ${side(rest)} }`;
    },
  },
  'a constant mask': {
    weight: 3,
    nests: true,
    fits: (w, scope) => fits(w, scope) && scope.members === EVERY_LANE,
    write(w, scope) {
      const [test, mask] = w.pick([
        ['lane < 16', '0xffffu'],
        ['t < 8', '0xffu'],
        ['lane >= 20', '0xfff00000u'],
        ['lane % 2 == 0', '0x55555555u'],
      ]);
      return `if (${test}) ${w.together(among(scope, mask))}`;
    },
  },
  'a mask for each tile': {
    weight: 2,
    nests: true,
    fits: (w, scope) => fits(w, scope) && scope.members === EVERY_LANE,
    write(w, scope) {
      const [mask, size] = [w.name('mask'), w.pick([4, 8, 16])];
      const test = w.pick(['true', `(t / ${size} + a) % 3`]);
      return `{ u32 ${mask} = ${2 ** size - 1}u << (lane & -${size});
        if (${test}) ${w.together({ ...among(scope, mask), isTiled: true })} }`;
    },
  },
  'a loop with a shrinking mask': {
    weight: 2,
    nests: true,
    fits,
    write(w, scope) {
      const [i, limit, mask] = ['i', 'limit', 'mask'].map((stem) => w.name(stem));
      const inner = counting(among(scope, mask), i);
      return `{ u32 ${mask} = ${scope.members};
        ${ROLLED} for (int ${i} = 0, ${limit} = ${w.trips(scope)};; ${i}++) {
          ${mask} = ${ballot(inner, `${i} < ${limit}`)};
          if (${i} >= ${limit}) break;
          ${w.together(inner)} } }`;
    },
  },
  'a shuffle met from two branches': {
    weight: 1.5,
    nests: true,
    fits,
    write(w, scope) {
      const by = 1 + w.random(31);
      const [declaration, ifPresent] = guard(w, scope, `lane ^ ${by}`);
      const name = w.pick(['__shfl_xor_sync', 'shuffleInCall']);
      const side = () => `{ u32 got = ${name}(${scope.members}, ${w.value(scope, 0)}, ${by});
        ${ifPresent} ${note('got')} ${w.statement(diverged(scope))} }`;
      return `{ ${declaration} if ${w.condition(scope)} ${side()} else ${side()} }`;
    },
  },
};
