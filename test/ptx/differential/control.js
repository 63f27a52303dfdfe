// Statements that assign, branch and loop. generate.js describes scopes.
import { KEPT_INDICES } from './expressions.js';

export const note = (value) => `h = h * 33 + ${value};`;

/** A scope that only some threads reach, and that knows no mask of them. */
export const diverged = (scope, ...jumps) => ({
  ...scope,
  hasBlock: false,
  members: undefined,
  jumps: [...scope.jumps, ...jumps],
});

export const counting = (scope, counter) => ({
  ...scope,
  inLoop: true,
  counters: [...scope.counters, counter],
});

/** Unrolled loops would multiply the time that a kernel takes to compile. */
export const ROLLED = '\n#pragma unroll 1\n';

export const control = {
  'a uniform assignment': {
    weight: 5,
    write: (w, scope) => `u ${w.pick(['=', '=', '+='])} ${w.uniform(scope)};`,
  },
  'an index assignment': {
    weight: 5,
    write: (w, scope) =>
      w.pick([
        `p = ${w.index(scope, KEPT_INDICES)};`,
        `x = ${w.wrapping(scope)};`,
        `x += ${w.uniform(scope)};`,
      ]),
  },
  'a widening': {
    weight: 4,
    write: (w, scope) => `w ${w.pick(['=', '+=', '^='])} ${w.widened(scope)};`,
  },
  'any assignment': {
    weight: 4,
    write: (w, scope) => (w.oneIn(2) ? note(w.value(scope)) : `v = ${w.value(scope)};`),
  },
  'an if': {
    weight: 8,
    nests: true,
    write(w, scope) {
      const text = `if ${w.condition(scope)} ${w.body(diverged(scope))}`;
      return w.oneIn(2) ? text : `${text} else ${w.body(diverged(scope))}`;
    },
  },
  'a uniform if': {
    weight: 2,
    nests: true,
    write: (w, scope) =>
      `if (${w.uniform(scope)} & ${w.pick([1, 2, 5])}) ${w.body(scope)} else ${w.body(scope)}`,
  },
  'a loop': {
    weight: 6,
    nests: true,
    write(w, scope) {
      const [i, limit] = [w.name('i'), w.name('limit')];
      const body = w.body(counting(diverged(scope, 'break;', 'continue;'), i));
      const loop = w.pick([
        `for (; ${i} < ${limit}; ${i}++) ${body}`,
        `do ${body} while (++${i} < ${limit});`,
      ]);
      const [first, last] = w.oneIn(4) ? [w.trips(scope), 'a & 7'] : ['0', w.trips(scope)];
      const after = w.pick(['', `u += ${i};`, note(i)]);
      return `{ int ${i} = ${first}, ${limit} = ${last}; ${ROLLED} ${loop} ${after} }`;
    },
  },
  'a uniform loop': {
    weight: 4,
    nests: true,
    write(w, scope) {
      const i = w.name('i');
      const inner = { ...counting(scope, i), uniforms: [...scope.uniforms, `(u32)${i}`] };
      const leave = w.oneIn(4) ? `if ((${w.uniform(inner)} & 3) == ${i}) break;` : '';
      // Threads may skip the rest of a step once nothing in it waits for them.
      const rest = () => {
        const parted = diverged(inner, 'continue;');
        return `if ${w.condition(inner)} continue; ${w.body(parted)}`;
      };
      return `${ROLLED} for (int ${i} = 0; ${i} < (a & 3) + ${w.random(3)}; ${i}++) {
        ${w.body(inner)} ${leave} ${w.oneIn(3) ? rest() : ''} }`;
    },
  },
  'a switch': {
    weight: 2,
    nests: true,
    write(w, scope) {
      const labels = ['case 0:', 'case 1: case 5:', 'case 2:', 'case 3:', 'default:'];
      const cases = labels
        .filter(() => !w.oneIn(4))
        .map((label) => `${label} ${w.statement(diverged(scope))} ${w.oneIn(4) ? '' : 'break;'}`);
      return `switch (${w.value(scope, 0)} & 7) {\n${cases.join('\n')} }`;
    },
  },
  'a jump': {
    weight: 14,
    fits: (w, scope) => scope.jumps.length > 0,
    write: (w, scope) =>
      `if ${w.condition(scope)} { ${w.pick(['', `u = ${w.uniform(scope)};`])} ${w.pick(scope.jumps)} }`,
  },
  'a return': {
    weight: 8,
    fits: (w, scope) => scope.leave !== undefined,
    write: (w, scope) => `if ${w.condition(scope)} { ${scope.leave(w.value(scope, 0))} }`,
  },
  'a forward goto': {
    weight: 1,
    nests: true,
    write(w, scope) {
      const end = w.name('end');
      const inner = diverged(scope, `goto ${end};`);
      return `{ if ${w.condition(scope)} { ${w.body(inner)} if ${w.condition(scope)} goto ${end}; }
        ${w.body(inner)} ${end}:; }`;
    },
  },
  'a loop with two entries': {
    weight: 1,
    nests: true,
    write(w, scope) {
      const [i, limit, top, middle] = ['i', 'limit', 'top', 'middle'].map((stem) => w.name(stem));
      const inner = counting(diverged(scope), i);
      return `{ int ${i} = 0, ${limit} = ${w.trips(scope)}; if ${w.condition(scope)} goto ${middle};
        ${top}: ${w.body(inner)} ${middle}: ${w.body(inner)} if (++${i} < ${limit}) goto ${top}; }`;
    },
  },
};
