// Loads, stores and atomics. A statement that writes has a region of the output to itself.
import { diverged, note, ROLLED } from './control.js';
import { INDICES, MOST_THREADS } from './expressions.js';

export const INPUT_BYTES = 16 * INDICES;
export const REGION_BYTES = 32 * MOST_THREADS;
/** Every word of the output starts as this. As a float it is 65538, so that sums stay exact. */
export const FILL = 0x47800100;

const scalar = (name, bytes) => ({ name, bytes, from: (value) => `(${name})${value}` });

/** `from` makes one from a u32. `fold`, in HELPERS, turns it back. */
export const TYPES = [
  ...[scalar('u8', 1), scalar('s8', 1), scalar('u16', 2), scalar('short', 2)],
  ...[scalar('u32', 4), scalar('u32', 4), scalar('int', 4)],
  { name: 'u64', bytes: 8, from: (value) => `w + ${value}` },
  { name: 'uchar4', bytes: 4, from: (value) => `make_uchar4(${value}, v, p, u)` },
  { name: 'int2', bytes: 8, from: (value) => `make_int2(${value}, x)` },
  { name: 'int4', bytes: 16, from: (value) => `make_int4(v, ${value}, u, p)` },
];

/**
 * Returns a function that gives each of `count` threads a different place below `room`. `count` is a
 * power of two, and at most half of `room`.
 */
export function placement(w, count, room) {
  const k = w.small();
  const stride = Math.min(2 + w.random(4), Math.floor(room / count));
  return w.pick([
    (i) => i,
    (i) => i,
    (i) => `${i} + ${w.dimensions > 1 ? k : 'a'}`,
    (i) => `${i} * ${stride}`,
    (i) => `${count - 1 + k} - ${i}`,
    (i) => `${i} ^ ${k}`,
    (i) => `${i} + ${i} / 32`,
    (i) => `${i} * ${2 * k + 1} % ${count}`,
    (i) => `${i} % 16 * ${count / 16} + ${i} / 16`,
  ]);
}

const ATOMICS = [
  ...['Add', 'Min', 'Max', 'And', 'Or', 'Xor'].flatMap((name) =>
    ['u32', 'int', 'u64'].map((type) => [
      type,
      (at, value) => `atomic${name}(${at}, (${type})${value})`,
    ]),
  ),
  ['u32', (at, value) => `atomicSub(${at}, ${value})`],
  ['u32', (at) => `atomicInc(${at}, 100u)`],
  ['u32', (at) => `atomicDec(${at}, 100u)`],
  ['float', (at, value) => `atomicAdd(${at}, (float)(${value} & 3))`],
];

export const memory = {
  'a load': {
    weight: 8,
    write(w, scope) {
      const index = w.oneIn(4) ? `${w.value(scope, 0)} % ${INDICES}` : w.index(scope);
      const value = `fold(((const ${w.pick(TYPES).name}*)in)[${index}])`;
      return w.oneIn(3) ? `v = ${value};` : note(value);
    },
  },
  'a load at an index that wraps': {
    weight: 4,
    write(w, scope) {
      const load = (index) => note(`fold(((const ${w.pick(TYPES).name}*)in)[${index}])`);
      const half = INDICES / 2;
      const use = w.pick([
        () => `if (at < ${INDICES}) ${load('at')}`,
        () => `if (at + ${half} < ${INDICES}) ${load(`(s64)(int)at + ${half}`)}`,
        () => `if ((u64)at - b < ${INDICES}) ${load('(u64)at - b')}`,
        () => `if ((u64)((s64)(int)at - (int)b) < ${INDICES}) ${load('(s64)(int)at - (int)b')}`,
        () => load(`((u64)(int)at + c) % ${INDICES - 3}`),
        () => load(w.pick(['(u8)at', '(s8)at + 128'])),
      ])();
      return `{ u32 at = ${w.wrapping(scope)}; ${use} }`;
    },
  },
  'a store': {
    weight: 9,
    write(w, scope) {
      const { name, bytes, from } = w.pick(TYPES);
      const cell = `${w.region(name)}[${placement(w, MOST_THREADS, REGION_BYTES / bytes)('g')}]`;
      const value = w.value(scope);
      return `${cell} = ${from(w.oneIn(3) ? `(fold(${cell}) * 3 + ${value})` : value)};`;
    },
  },
  'a store by one thread': {
    weight: 1,
    write: (w, scope) =>
      `if (t == ${w.pick(['0', 'a', 'n - 1'])}) ${w.region('u32')}[block] += ${w.value(scope)};`,
  },
  'a grid-stride loop': {
    weight: 2,
    nests: true,
    write(w, scope) {
      const [i, { name, from }] = [w.name('i'), w.pick(TYPES)];
      const value = `(in[${i}] + ${w.value(scope, 0)})`;
      const inner = { ...diverged(scope, 'break;', 'continue;'), inLoop: true };
      // The rest of a step may hold loops and locks, so then there are few steps.
      const [limit, rest] = w.oneIn(2) ? ['a * 60', ''] : ['min(a * 60, 3 * total)', w.body(inner)];
      return `${ROLLED} for (${w.pick(['int', 'u32', 'u64'])} ${i} = g; ${i} < ${limit}; ${i} += total) {
        ${w.region(name)}[${i}] = ${from(value)}; ${rest} }`;
    },
  },
  'a local array': {
    weight: 2,
    nests: true,
    write(w, scope) {
      const [own, { name, from }] = [w.name('own'), w.pick(TYPES)];
      const cell = () => `${own}[${w.value(scope, 0)} % 3]`;
      return `{ ${name} ${own}[3] = {${['u', 'x', 'v'].map(from).join(', ')}};
        if ${w.condition(scope)} ${cell()} = ${from(w.value(scope, 0))};
        ${w.statement(scope)} ${note(`fold(${cell()})`)} }`;
    },
  },
  'a generic pointer': {
    weight: 1,
    fits: (w) => w.hasSharedRoom,
    write(w, scope) {
      const shared = `${w.shared('u32', 4 * 1024)}[t]`;
      return `{ u32 own[2] = {u, x}; ${shared} = v;
        u32* at = ${w.condition(scope)} ? &own[v & 1] : ${w.condition(scope)} ? &${shared} : &${w.region('u32')}[g];
        *at += ${w.value(scope, 0)}; ${note(`*at + own[0] + ${shared}`)} }`;
    },
  },
  'an atomic': {
    weight: 3,
    write(w, scope) {
      const [type, update] = w.pick(ATOMICS);
      const index = w.pick(['0', 'block', `${w.index(scope)} % 64`, 'v % 8']);
      return `${update(`&${w.region(type)}[${index}]`, w.value(scope))};`;
    },
  },
  'a ticket': {
    weight: 1,
    // Which thread gets which ticket is open, but each is given out once.
    write: (w) =>
      `atomicAdd(&${w.region('u32')}[atomicAdd(${w.region('u32')}, 1u) % ${INDICES}], 1u);`,
  },
  'a compare-and-swap loop': {
    weight: 0.5,
    write: (w, scope) => `{ u32 *at = &${w.region('u32')}[g % 8], seen = 0, old;
      while ((old = atomicCAS(at, seen, seen + ${w.value(scope, 0)})) != seen) seen = old; }`,
  },
  'a lock': {
    weight: 0.5,
    write(w, scope) {
      const take = `atomicCAS(lock, ${FILL}u, 0u) == ${FILL}u`;
      const work = `__threadfence(); lock[1] += ${w.value(scope, 0)}; __threadfence();
        atomicExch(lock, ${FILL}u);`;
      const locked = w.pick([
        `while (!(${take})) {} ${work}`,
        `for (bool done = false; !done;) if (${take}) { ${work} done = true; }`,
      ]);
      const which = w.pick(['0', 'block', 'lane % 4']);
      return `if (t % 64 < 6) { u32* lock = &${w.region('u32')}[2 * (${which})]; ${locked} }`;
    },
  },
};
