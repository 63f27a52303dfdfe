// Works out which values the threads of a gang, or of a whole block, have in common, and where some of
// them may be waiting while the others run. Each answer depends on the other, so both grow together
// until they stop changing.
import { affine, evaluate, isUniform, knownValue, meet, UNIFORM, type Value } from './affine.js';
import { lookUp, obtain } from './graph.js';
import {
  type Block,
  type Instruction,
  isEnd,
  isRegister,
  type Operand,
  operandsOf,
  type Register,
  type SpecialName,
} from './ir.js';
import type { Liveness } from './liveness.js';

/** A gang is threads that are next to each other in a row of a block, and run in vector lanes. */
export interface GangShape {
  readonly lanes: number;
  /** Rows must be whole numbers of gangs. Otherwise the last gang of a row may have fewer threads. */
  readonly isWhole: boolean;
}

/** What the analysis needs of a kernel, once its blocks are in order. */
interface OrderedKernel {
  readonly blocks: readonly Block[];
  readonly liveness: Liveness;
  readonly localBytes: number;
}

/** The threads in question. */
export type Scope = GangShape | 'block';

/** Dynamic shared memory starts on a multiple of 256. */
const DYNAMIC_SHARED = affine(32, [], 8);
/** The bits of a shuffle's third operand that let every lane read from the whole warp. */
const [CLAMP_BITS, WHOLE_WARP] = [0x1f1fn, 0x1fn];

function specialsOf(scope: Scope, localBytes: number): Partial<Record<SpecialName, Value>> {
  if (scope === 'block') {
    const perThread = ['tid.x', 'tid.y', 'tid.z', 'laneid', 'thread', 'localBase'];
    return Object.fromEntries(perThread.map((name) => [name, 'varying']));
  }
  const lanes = Array.from({ length: scope.lanes }, (_, lane) => BigInt(lane));
  const bits = Math.log2(scope.lanes);
  const stacks = lanes.map((lane) => lane * BigInt(localBytes));
  return {
    'tid.x': affine(32, lanes, bits),
    'ntid.x': affine(32, [], scope.isWhole ? bits : 0),
    thread: affine(32, lanes, scope.isWhole ? bits : 0),
    laneid: affine(32, lanes, 32),
    localBase: affine(64, stacks, 0),
  };
}

export class Uniformity {
  readonly #kernel: OrderedKernel;
  readonly #scope: Scope;
  readonly #specials: Partial<Record<SpecialName, Value>>;
  readonly #positions: Map<Block, number>;
  readonly #values = new Map<Register, Value>();
  readonly #waiting: Map<Block, Set<Block>>;
  readonly #afterExits = new Set<Block>();
  readonly #readers = new Map<Register, [Block, Instruction][]>();
  /** The registers whose values have changed since their readers were last visited. */
  readonly #changed = new Set<Register>();
  #changes = 0;

  constructor(kernel: OrderedKernel, scope: Scope) {
    this.#kernel = kernel;
    this.#scope = scope;
    this.#specials = specialsOf(scope, kernel.localBytes);
    this.#positions = new Map(kernel.blocks.map((block, at) => [block, at]));
    this.#waiting = new Map(kernel.blocks.map((block) => [block, new Set()]));
    // What is read before it is written is undefined, and starts as zero.
    for (const unset of lookUp(kernel.liveness, kernel.blocks[0])) {
      this.#values.set(unset, affine(unset.width, [], unset.width));
    }
    for (const block of kernel.blocks) {
      for (const instruction of block.instructions) {
        for (const operand of operandsOf(instruction).filter(isRegister)) {
          obtain(this.#readers, operand, () => []).push([block, instruction]);
        }
      }
    }
    for (let before = -1; before !== this.#changes;) {
      before = this.#changes;
      for (const block of kernel.blocks) this.#visit(block);
      this.#spread();
    }
  }

  positionOf(block: Block): number {
    return lookUp(this.#positions, block);
  }

  /** The later blocks at which other lanes may be waiting while this one runs. */
  waitingDuring(block: Block): ReadonlySet<Block> {
    return lookUp(this.#waiting, block);
  }

  /** Whether every thread that started is sure to be running the block. */
  hasEveryone(block: Block): boolean {
    return this.waitingDuring(block).size === 0 && !this.#afterExits.has(block);
  }

  /** Whether a write in the block must leave the values of the waiting lanes alone. */
  mustBlend(block: Block, register: Register): boolean {
    for (const waiting of this.waitingDuring(block)) {
      if (lookUp(this.#kernel.liveness, waiting).has(register)) return true;
    }
    return false;
  }

  valueOf(operand: Operand): Value {
    switch (operand.kind) {
      case 'register':
        return this.#values.get(operand) ?? 'varying';
      case 'constant':
        return affine(operand.width, [], operand.width, operand.value);
      case 'special':
        return this.#specials[operand.name] ?? UNIFORM;
      case 'address':
        return operand.variable.space === 'shared' ? DYNAMIC_SHARED : UNIFORM;
    }
  }

  /** What the instruction gives, before that is merged with its registers' other values. */
  resultOf(instruction: Instruction): Value {
    const { operation, results, operands } = instruction;
    const values = operands.map((operand) => this.valueOf(operand));
    if (operation.kind === 'compute') {
      const { width } = operation.result === 'pred' ? operands[0] : results[0];
      return evaluate(operation, values, width);
    }
    if (operation.kind === 'argument') return UNIFORM;
    // Gangs run one after another, so the same load may give each of them something else.
    return this.#scope !== 'block' && this.#agreesInGang(instruction, values) ? UNIFORM : 'varying';
  }

  #agreesInGang({ operation, members }: Instruction, values: readonly Value[]): boolean {
    switch (operation.kind) {
      case 'load':
        return isUniform(values[0]);
      case 'ballot':
        return true;
      case 'shuffle': {
        const clamp = (knownValue(values[2], 32) ?? 0n) & CLAMP_BITS;
        return operation.mode === 'idx' && isUniform(values[1]) && clamp === WHOLE_WARP;
      }
      case 'routine':
        return operation.isUniform === true && !!members && isUniform(this.valueOf(members));
      default:
        return false;
    }
  }

  readonly #isKnown = (operand: Operand): boolean =>
    operand.kind !== 'register' || this.#values.has(operand);

  #evaluate(block: Block, instruction: Instruction): void {
    // A value that comes round a loop is not known at first.
    if (instruction.results.length === 0 || !operandsOf(instruction).every(this.#isKnown)) return;
    const value = this.resultOf(instruction);
    for (const result of instruction.results) {
      this.#merge(result, this.mustBlend(block, result) ? 'varying' : value);
    }
  }

  /** Without this, a value that a loop hands along a row of registers would need a round for each. */
  #spread(): void {
    for (const register of this.#changed) {
      this.#changed.delete(register);
      for (const reader of this.#readers.get(register) ?? []) this.#evaluate(...reader);
    }
  }

  #visit(block: Block): void {
    for (const instruction of block.instructions) this.#evaluate(block, instruction);
    const { terminator, successors } = block;
    const condition = terminator.kind === 'branch' ? terminator.condition : undefined;
    if (condition && this.#isKnown(condition) && !isUniform(this.valueOf(condition))) {
      this.#leave(block, successors);
    } else if (successors.length === 0) {
      this.#leave(block, []);
    } else {
      for (const successor of successors) this.#leave(block, [successor]);
    }
  }

  #merge(register: Register, value: Value): void {
    const earlier = this.#values.get(register);
    const merged = earlier ? meet(earlier, value) : value;
    if (merged === earlier) return;
    this.#changes++;
    this.#values.set(register, merged);
    if (earlier) this.#changed.add(register);
  }

  /** The running lanes spread over `targets`, or exit. The earliest block with lanes runs next. */
  #leave(block: Block, targets: readonly Block[]): void {
    const staying = targets.filter((target) => !isEnd(target));
    const mayExit = staying.length < Math.max(targets.length, 1);
    const candidates = [...this.waitingDuring(block), ...staying];
    const latest = mayExit ? Infinity : Math.max(...staying.map((each) => this.positionOf(each)));
    for (const next of candidates) {
      const position = this.positionOf(next);
      if (position > latest) continue;
      const waiting = lookUp(this.#waiting, next);
      const before = waiting.size + this.#afterExits.size;
      for (const other of candidates) if (this.positionOf(other) > position) waiting.add(other);
      if (mayExit || this.#afterExits.has(block)) this.#afterExits.add(next);
      this.#changes += waiting.size + this.#afterExits.size - before;
    }
  }
}
