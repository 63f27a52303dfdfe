// Random expressions with no side effect. Only unsigned arithmetic overflows.
//
// Every kernel has these names:
//   a, b, c      parameters: an int below 64, and a u32 and a u64 that are close to wrapping
//   t, g, lane   the thread's number in its block, in the grid and in its warp
//   n, total     how many threads the block and the grid have
//   u            assigned only values that the whole block agrees on, though not by every thread
//   p            assigned only indices
//   x            assigned only indices that wrap
//   v, w         assigned anything, of 32 and 64 bits
//   h            a hash of all that the thread has noted
import { randomFrom } from '../../threads/model/program.js';

export const MOST_THREADS = 2048;
/** No index reaches this. */
export const INDICES = 16384;
/** `p` stays below this. */
export const KEPT_INDICES = 4096;

const SMALL = [1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 96];
const EDGES = ['0x7ffffff0u', '0x7fffffe9u', '0x80000005u', '0xfffffff9u', '0xffffffe0u', '65525u'];
const COMPARISONS = ['<', '<', '<=', '>', '>=', '==', '!='];

/** Each gives an operation on an index, and the greatest result. */
const INDEX_STEPS = [
  (i, most, k) => [`${i} + ${k}`, most + k],
  (i, most) => [`${i} + a`, most + 63],
  (i, most) => [`${i} + a * 32`, most + 63 * 32],
  (i, most, k) => [`${most + k} - ${i}`, most + k],
  (i, most, k) => [`${i} * ${(k % 7) + 2}`, most * ((k % 7) + 2)],
  (i, most) => [`${i} * (a & 3)`, most * 3],
  (i, most, k) => [`${i} << ${(k % 3) + 1}`, most << ((k % 3) + 1)],
  (i, most, k) => [`${i} >> ${(k % 6) + 1}`, most >> ((k % 6) + 1)],
  (i, most, k) => [`${i} & ${k}`, k],
  (i, most, k) => [`${i} & ~${k}`, most],
  (i, most, k) => [`${i} | ${k}`, most + k],
  (i, most) => [`${i} | a`, most + 63],
  (i, most, k) => [`${i} ^ ${k}`, most + k],
  (i, most) => [`${i} ^ a`, most + 63],
  (i, most, k) => [`${i} / ${k}`, Math.floor(most / k)],
  (i, most, k) => [`${i} % ${k}`, k - 1],
];

/** A scope's `counters` are loop counters below 8, and the block agrees on its `uniforms`. */
export class Expressions {
  constructor(seed) {
    this.random = randomFrom(seed);
    // Neighbouring seeds start alike.
    for (let step = 0; step < 4; step++) this.random(2);
    this.dimensions = this.pick([1, 1, 1, 2, 2, 3]);
  }

  pick(choices) {
    return choices[this.random(choices.length)];
  }

  oneIn(count) {
    return this.random(count) === 0;
  }

  small() {
    return this.pick(SMALL);
  }

  comparison() {
    return this.pick(COMPARISONS);
  }

  /** A u32 that is the same in every thread of the block. */
  uniform(scope) {
    const leaf = () =>
      this.pick(['(u32)a', 'b', 'blockIdx.x', 'blockDim.x', `${this.small()}u`, ...scope.uniforms]);
    return this.oneIn(3) ? `(${leaf()} ${this.pick(['+', '-', '*', '^'])} ${leaf()})` : leaf();
  }

  /** A signed or unsigned value below `limit`, which must be at least KEPT_INDICES. */
  index(scope, limit = INDICES) {
    return this.#bounded(scope, limit)[0];
  }

  #bounded(scope, limit) {
    let [text, most] = this.pick([
      ...['threadIdx.x', '(int)threadIdx.x', 't'].map((name) => [name, 1023]),
      ...['threadIdx.y', 'threadIdx.z'].slice(0, this.dimensions - 1).map((name) => [name, 1023]),
      ['g', MOST_THREADS - 1],
      ['lane', 31],
      ['p', KEPT_INDICES - 1],
    ]);
    for (let steps = this.random(4); steps > 0; steps--) {
      let next = this.pick(INDEX_STEPS)(text, most, this.small());
      if (this.oneIn(6)) {
        const [other, otherMost] = this.#addend(scope, limit);
        next = [`${text} ${this.pick(['+', '+', '|', '^'])} ${other}`, most + otherMost];
      }
      if (next[1] < limit) [text, most] = [`(${next[0]})`, next[1]];
    }
    return [text, most];
  }

  #addend(scope, limit) {
    if (scope.counters.length === 0 || this.oneIn(2)) return this.#bounded(scope, limit);
    const step = this.small();
    return [`${this.pick(scope.counters)} * ${step}`, 7 * step];
  }

  /** A u32 that is likely to pass 0, 2^16 or 2^31 in the middle of a warp. */
  wrapping(scope) {
    const [index, edge] = [`(u32)${this.index(scope)}`, this.pick(['b', 'b', this.pick(EDGES)])];
    const text = this.pick([
      `(${index} + ${edge})`,
      `(threadIdx.x + ${edge})`,
      `(${edge} - ${index})`,
      `(${index} - a)`,
      `(${index} * ${this.pick(['0x08000000u', '0x10000001u', '0xfffffffdu'])} + ${edge})`,
      `((${index} << ${26 + this.random(6)}) + ${edge})`,
      'x',
      '(x + u)',
    ]);
    if (!this.oneIn(3)) return text;
    const [k, bits] = [this.small(), 1 + this.random(6)];
    return this.pick([
      `(${text} ${this.pick(['|', '^', '& ~', '/', '%', '*'])} ${k}u)`,
      `(${text} ${this.pick(['<<', '>>'])} ${bits})`,
      `(u32)((int)${text} ${this.pick([`>> ${bits}`, `/ ${k}`, `% ${k}`])})`,
      `(u32)(${this.pick(['short', 'u16', 's8', 'u8'])})${text}`,
    ]);
  }

  /** A u64, from a value that may have wrapped before it was widened. */
  widened(scope) {
    const narrow = this.wrapping(scope);
    const wide = this.pick([`(u64)${narrow}`, `(u64)(int)${narrow}`]);
    return this.pick([
      wide,
      `(${wide} + c)`,
      `(c - ${wide})`,
      `(${wide} * ${this.small()} + c)`,
      `(u64)((s64)(int)${narrow} * ${this.pick(['a', '-12', '(int)b'])})`,
      `((${wide} + c) ${this.pick(['<<', '>>'])} ${this.pick([1, 4, 5, 31, 32, 33])})`,
      `(u64)((s64)(${wide} + c) >> ${this.pick([2, 5, 32])})`,
      `(c + ${this.index(scope)})`,
    ]);
  }

  /** Any u32. */
  value(scope, depth = 1) {
    if (depth === 0 || this.oneIn(3)) {
      return this.pick([
        () => this.pick(['u', 'x', 'v', 'v', 'h', '(u32)(w >> 16)']),
        () => this.pick(['u', 'v', ...scope.counters.map((name) => `(u32)${name}`)]),
        () => `(u32)${this.index(scope)}`,
        () => this.wrapping(scope),
        () => this.uniform(scope),
      ])();
    }
    const part = () => this.value(scope, depth - 1);
    const real = () => `(${this.pick(['float', 'double'])})(${part()} & 1023)`;
    return this.pick([
      () => `(${part()} ${this.pick(['+', '-', '*'])} ${part()})`,
      () => `(${part()} ${this.pick(['+', '^', '|', '&'])} ${part()})`,
      () => `(${part()} ${this.pick(['<<', '>>'])} (${part()} & 31))`,
      () => `(${this.condition(scope)} ? ${part()} : ${part()})`,
      () => `(u32)${this.pick(['min', 'max'])}((int)${part()}, (int)${part()})`,
      () => `(u32)(${this.widened(scope)} >> ${this.pick([7, 31, 32])})`,
      () => (this.oneIn(2) ? `(u32)(${real()} * 0.25f + ${real()})` : `(${part()} % (n + a))`),
    ])();
  }

  /** A test that the threads of a warp are likely to disagree on. */
  condition(scope) {
    const compared = (left, right) => `${left} ${this.comparison()} ${right}`;
    const bound = () => this.pick(['a', 'a', 'n / 2', this.small(), ...scope.counters]);
    const edge = () => this.pick(['b', '(u32)a', this.pick(EDGES)]);
    const one = () =>
      this.pick([
        () => compared(this.index(scope), bound()),
        () => compared(this.pick(['threadIdx.x', 't', 'lane']), bound()),
        // These are at the edge of a gang, or just beside it.
        () => compared('threadIdx.x', this.pick([16, 32, 32, 64]) + this.random(3) - 1),
        () => compared(this.index(scope), this.index(scope)),
        () => compared(this.wrapping(scope), edge()),
        () => compared(`(int)${this.wrapping(scope)}`, `(int)${edge()}`),
        () => compared(`(s64)${this.widened(scope)}`, '(s64)c'),
        () => `(${this.index(scope)} & ${this.small()}) != 0`,
        () => `(${this.pick(['v', 'v', 'h', 'u', 'x'])} & ${this.small()}) == 0`,
      ])();
    return this.oneIn(6) ? `(${one()} ${this.pick(['&&', '||'])} ${one()})` : `(${one()})`;
  }

  /** How often one thread goes round a loop: less than 6 times. */
  trips(scope) {
    const source = this.pick([() => this.index(scope), () => this.value(scope, 0), () => 'v'])();
    return `(int)(${source} ${this.pick(['& 3', '& 5', '% 3'])})`;
  }
}
