// Statements that a whole block runs together.
import { counting, diverged, note, ROLLED } from './control.js';
import { placement, TYPES } from './memory.js';

const WORD = TYPES.find(({ name }) => name === 'u32');

const fits = (w, scope) => w.hasBarriers && scope.hasBlock;
const fitsShared = (w, scope) => fits(w, scope) && w.hasSharedRoom;

/** An array with a cell for each thread of the block. One that returns early leaves a value there. */
export function cellsOf(w, type = w.pick(TYPES)) {
  const room = type.bytes > 8 ? 1024 : 2048;
  const place = type.bytes > 8 ? (i) => i : placement(w, 1024, room);
  const isGlobal = w.oneIn(6);
  const array = isGlobal ? w.region(type.name) : w.shared(type.name, room * type.bytes);
  const cell = (i) => `${array}[${isGlobal ? `block * n + (${i})` : place(`(${i})`)}]`;
  if (w.hasReturns) w.prologue.push(`${cell('t')} = ${type.from('1')};`);
  return { cell, from: type.from };
}

function neighbour(w, scope) {
  const k = w.small();
  return w.pick([
    'n - 1 - t',
    '0',
    `t + ${k} < n ? t + ${k} : t`,
    `t >= ${k} ? t - ${k} : 0`,
    `(t ^ ${k}) < n ? t ^ ${k} : t`,
    `t & ~${k}`,
    `t / ${k}`,
    `${w.value(scope, 0)} % n`,
  ]);
}

/** The next step of a loop must not write before every thread has read. */
const beforeReuse = (scope) => (scope.inLoop ? '__syncthreads();' : '');

export const barriers = {
  'a barrier': { weight: 4, fits, write: () => '__syncthreads();' },
  'a counting barrier': {
    weight: 6,
    fits,
    write: (w, scope) =>
      `{ u32 votes = __syncthreads_${w.pick(['count', 'count', 'and', 'or'])}${w.condition(scope)};
        ${w.pick(['u = votes;', note('votes')])} }`,
  },
  'an exchange within a block': {
    weight: 16,
    fits: fitsShared,
    write(w, scope) {
      const { cell, from } = cellsOf(w);
      const k = w.pick([w.small(), 'a']);
      // The lanes that fail one of the last tests would be out of bounds.
      const [test, source] = w.pick([
        ['true', neighbour(w, scope)],
        ['true', neighbour(w, scope)],
        [w.condition(scope), neighbour(w, scope)],
        [`t >= ${k}`, `t - ${k}`],
        [`t + ${k} < n`, `t + ${k}`],
        [`2 * t + 1 < n`, '2 * t + 1'],
      ]);
      return `{ ${cell('t')} = ${from(w.value(scope))}; __syncthreads();
        if (${test}) ${note(`fold(${cell(source)})`)} ${beforeReuse(scope)} }`;
    },
  },
  'a tree sum': {
    weight: 3,
    fits: fitsShared,
    write(w, scope) {
      const { cell } = cellsOf(w, WORD);
      const loop = w.pick([
        `for (int k = 512; k > 0; k >>= 1) { if (t < k && t + k < n)`,
        `for (int k = 1; k < n; k *= 2) { if ((t & (2 * k - 1)) == 0 && t + k < n)`,
      ]);
      return `{ ${cell('t')} = ${w.value(scope)}; __syncthreads();
        ${ROLLED} ${loop} ${cell('t')} += ${cell('t + k')}; __syncthreads(); }
        ${note(cell('0'))} ${beforeReuse(scope)} }`;
    },
  },
  'work for a part of each row': {
    weight: 6,
    nests: true,
    fits,
    write(w, scope) {
      const side = () => {
        const bound = w.pick([`${w.small()}`, 'a', 'a - 8', `(int)${w.uniform(scope)}`]);
        const sides = [w.pick(['threadIdx.x', '(int)threadIdx.x']), bound];
        const test = (w.oneIn(3) ? sides.reverse() : sides).join(` ${w.comparison()} `);
        return `if (${test}) ${w.body(diverged(scope), ['a store', 'a load', 'an atomic'])}`;
      };
      return `{ __syncthreads(); ${side()} ${w.oneIn(3) ? `else ${side()}` : ''}
        __syncthreads(); }`;
    },
  },
  'a shared histogram': {
    weight: 2,
    fits: fitsShared,
    write(w, scope) {
      const { cell } = cellsOf(w, WORD);
      const bin = cell(`${w.value(scope, 0)} % n`);
      return `{ ${cell('t')} = u; __syncthreads();
        atomic${w.pick(['Add', 'Max', 'Xor'])}(&${bin}, ${w.value(scope, 0)}); __syncthreads();
        ${note(cell('t'))} }`;
    },
  },
  'a loop until the block is done': {
    weight: 3,
    nests: true,
    fits,
    write(w, scope) {
      const [i, limit] = [w.name('i'), w.name('limit')];
      return `${ROLLED} for (int ${i} = 0, ${limit} = ${w.trips(scope)}; __syncthreads_or(${i} < ${limit}); ${i}++)
        ${w.body(counting(scope, i))}`;
    },
  },
  'barriers at different places': {
    weight: 2,
    nests: true,
    fits: fitsShared,
    write(w, scope) {
      const { cell, from } = cellsOf(w);
      const side = () => `{ ${cell('t')} = ${from(w.value(scope, 0))}; __syncthreads();
        ${note(`fold(${cell(neighbour(w, scope))})`)} ${w.statement(diverged(scope))} }`;
      const test = w.pick(['t / 32 % 2', 't < 32', 't / 32 == a % 3']);
      return `{ if (${test}) ${side()} else ${side()} ${beforeReuse(scope)} }`;
    },
  },
};
