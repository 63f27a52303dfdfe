// Seeded random kernels whose results CUDA defines: none has a race, uses what it read from an absent
// lane, or overflows a signed integer.
//
// A statement is written for a scope, which says what is sure of the threads that reach it:
//   hasBlock   every thread of the block does, unless it has exited
//   members    the mask of a set of lanes that all do, unless they have exited
//   isTiled    other lanes of the warp may be here with another mask
//   inLoop     they may come again
//   jumps      statements that skip nothing for which another thread waits
//   leave      writes a return, if one is allowed
import { barriers } from './barriers.js';
import { calls, HELPERS, PARAMETERS, RESULT } from './calls.js';
import { control } from './control.js';
import { Expressions, KEPT_INDICES, MOST_THREADS } from './expressions.js';
import { memory, REGION_BYTES } from './memory.js';
import { EVERY_LANE, warps } from './warps.js';

const STATEMENTS = { ...control, ...memory, ...barriers, ...warps, ...calls };
export const KINDS = Object.keys(STATEMENTS);
const COLLECTIVE = [...Object.keys(barriers), ...Object.keys(warps)];

const LAUNCHES = 6;
const DEEPEST = 3;
const DYNAMIC_SHARED_BYTES = 16384;

/** The thread's numbers, for blocks of 1, 2 and 3 dimensions. */
const PLACES = [
  't = threadIdx.x, n = blockDim.x, block = blockIdx.x, blocks = gridDim.x',
  `t = threadIdx.y * blockDim.x + threadIdx.x, n = blockDim.x * blockDim.y,
    block = blockIdx.y * gridDim.x + blockIdx.x, blocks = gridDim.x * gridDim.y`,
  `t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
    n = blockDim.x * blockDim.y * blockDim.z,
    block = blockIdx.z * gridDim.x + blockIdx.x, blocks = gridDim.x * gridDim.z`,
];

class Writer extends Expressions {
  /** What goes before the kernel, and before its first statement. */
  declarations = [];
  prologue = [];
  kinds = new Set();
  /** The first is for each thread's result. */
  regions = 1;
  sharedBytes = 0;
  #staticSharedBytes = 0;
  #names = 0;
  #depth = 0;
  #statementsLeft;

  constructor(seed) {
    super(seed);
    this.seed = seed;
    this.hasBarriers = this.random(5) < 2;
    this.hasWarpFunctions = this.random(5) < 2;
    this.hasReturns = this.oneIn(4);
    this.hasWholeWarps = this.hasWarpFunctions && this.oneIn(2);
    this.#statementsLeft = 1 + this.random(this.oneIn(4) ? 8 : 4);
    this.places = `const ${this.pick(['int', 'u32'])} ${PLACES[this.dimensions - 1]},
    g = block * n + t, lane = t % 32; const int total = blocks * n;`;
  }

  name(stem) {
    return `${stem}${this.#names++}`;
  }

  region(type) {
    return `((${type}*)(out + ${REGION_BYTES * this.regions++}))`;
  }

  get hasSharedRoom() {
    return this.#staticSharedBytes <= 32768;
  }

  /** A new array of at most 16 KiB. */
  shared(type, bytes) {
    if (this.sharedBytes === 0 && this.oneIn(4)) {
      this.sharedBytes = DYNAMIC_SHARED_BYTES;
      return `((${type}*)dynamicCells)`;
    }
    const name = this.name(`k${this.seed}_cells`);
    this.declarations.push(`__shared__ ${type} ${name}[${bytes} / sizeof(${type})];`);
    this.#staticSharedBytes += bytes;
    return name;
  }

  /** One of the kinds that fit, by their weights. It prefers those of `preferred`. */
  statement(scope, preferred = []) {
    const mayNest = this.#statementsLeft-- > 1 && this.#depth < DEEPEST;
    const fitting = KINDS.filter((kind) => {
      const { nests, fits = () => true } = STATEMENTS[kind];
      return (mayNest || !nests) && fits(this, scope);
    });
    const best = fitting.filter((kind) => preferred.includes(kind));
    const lots = (best.length > 0 ? best : fitting).flatMap((kind) =>
      Array(2 * STATEMENTS[kind].weight).fill(kind),
    );
    const kind = this.pick(lots);
    this.kinds.add(kind);
    this.#depth++;
    const text = STATEMENTS[kind].write(this, scope);
    this.#depth--;
    return text;
  }

  body(scope, preferred) {
    const statements = [this.statement(scope, preferred)];
    while (this.#statementsLeft > 0 && this.oneIn(2)) statements.push(this.statement(scope));
    return `{\n${statements.join('\n')}\n}`;
  }

  /** A body that starts with a barrier or a warp function, if it can. */
  together(scope) {
    return this.body(scope, COLLECTIVE);
  }

  kernel(firstKind) {
    const finish = (value) => `((u64*)out)[g] = ${value};`;
    const scope = {
      ...{ hasBlock: true, members: EVERY_LANE, uniforms: [], counters: [], jumps: [] },
      leave: this.hasReturns ? (value) => `${finish(`w + (h + ${value})`)} return;` : undefined,
    };
    const start = `u32 h = 0, u = a, x = t + b, v = in[g]; int p = t; u64 w = 0;
    p = ${this.index(scope, KEPT_INDICES)}; x = ${this.wrapping(scope)};`;
    if (firstKind) this.#statementsLeft += 2;
    const statements = firstKind ? [this.statement(scope, [firstKind])] : [];
    while (this.#statementsLeft > 0) statements.push(this.statement(scope));
    if (this.prologue.length > 0) this.prologue.push('__syncthreads();');
    return [
      ...this.declarations,
      `__global__ void k${this.seed}(${PARAMETERS}) {`,
      ...[this.places, start, ...this.prologue, ...statements, finish(`w + (${RESULT})`), '}'],
    ].join('\n');
  }

  shape() {
    for (;;) {
      const across = this.oneIn(2)
        ? 32 * this.pick([1, 1, 1, 2, 2, 3, 4, 8, 1 + this.random(32)])
        : this.pick([1, 2, 4, 8, 16, 16, 48, 1 + this.random(70), 1 + this.random(1024)]);
      const other = () => this.pick([1, 2, 2, 3, 4, 1 + this.random(16)]);
      const block = [across, other(), other()].slice(0, this.dimensions);
      const grid = [1 + this.random(this.oneIn(4) ? 70 : 3), 1, 1];
      if (this.dimensions > 1) grid[this.dimensions - 1] = 1 + this.random(2);
      const [threads, blocks] = [block, grid].map((sizes) => sizes.reduce((x, y) => x * y));
      const suits = threads % 32 === 0 || !this.hasWholeWarps;
      if (suits && threads <= 1024 && threads * blocks <= MOST_THREADS) {
        return { grid, block, sharedBytes: this.sharedBytes };
      }
    }
  }

  launch() {
    const before = (edges) => this.pick(edges) - BigInt(this.pick([this.random(70), 0, 32]));
    const b = Number(BigInt.asUintN(32, before([0n, 0n, 2n ** 31n, 2n ** 31n, 2n ** 16n, 128n])));
    const c = BigInt.asUintN(64, before([0n, 2n ** 31n, 2n ** 32n, 2n ** 63n]));
    return { shape: this.shape(), a: this.random(64), b, c };
  }
}

export function generateKernel(seed) {
  const writer = new Writer(seed);
  // The first seeds take the kinds in turn, so that a short run has every one.
  const firstKind = KINDS[seed];
  if (firstKind in barriers) writer.hasBarriers = true;
  if (firstKind in warps) writer.hasWarpFunctions = true;
  const text = writer.kernel(firstKind);
  const launches = Array.from({ length: LAUNCHES }, () => writer.launch());
  const outputBytes = writer.regions * REGION_BYTES;
  return { seed, name: `k${seed}`, text, launches, outputBytes, kinds: writer.kinds };
}

export const sourceOf = (kernels) => [HELPERS, ...kernels.map(({ text }) => text)].join('\n');
