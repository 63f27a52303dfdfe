// Finds the registers whose values may still be needed, and the instructions that are. It starts from
// the instructions with effects and follows each read back to its writes, so nothing is visited twice.
import { lookUp, obtain, predecessorsIn } from './graph.js';
import {
  type Block,
  type Instruction,
  isPure,
  isRegister,
  type Operand,
  operandsOf,
  operandsOfTerminator,
  type Register,
} from './ir.js';

/** The registers that are live at the start of each block. */
export type Liveness = ReadonlyMap<Block, ReadonlySet<Register>>;

/**
 * A function that thousands of calls share makes every register live nearly everywhere. After this many
 * steps from block to block, a register that is live at the start of one block counts as live at all.
 */
const MOST_STEPS = 500_000;

/** What gives a read its value: an instruction of the same block, or the register as that starts. */
type Source = Write | Register;

interface Write {
  readonly kind: 'write';
  readonly instruction: Instruction;
  readonly sources: readonly Source[];
}

/** An instruction is needed if it has an effect or a live result. What only others read is not live. */
export class Uses {
  readonly needed = new Set<Instruction>();
  readonly liveness = new Map<Block, Set<Register>>();
  /** The last write of a register in each block that has one. */
  readonly #lastWrites = new Map<Register, Map<Block, Write>>();
  readonly #pending: [Block, Source][] = [];
  readonly #predecessors: (block: Block) => readonly Block[];
  readonly #liveEverywhere = new Set<Register>();
  #steps = 0;

  /** `mayGo` says which instructions are needed only for their results. */
  constructor(blocks: readonly Block[], mayGo = isPure) {
    this.#predecessors = predecessorsIn(blocks, (block) => block.successors);
    for (const block of blocks) this.#read(block, mayGo);
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) {
      const [block, source] = next;
      if (source.kind === 'write') this.#need(block, source);
      else if (this.#steps < MOST_STEPS) this.#keepAt(block, source);
      else this.#keepEverywhere(source);
    }
    if (this.#liveEverywhere.size === 0) return;
    for (const [block, live] of this.liveness) {
      for (const register of live) this.#liveEverywhere.add(register);
      this.liveness.set(block, this.#liveEverywhere);
    }
  }

  #sourceOf(block: Block, register: Register): Source {
    return this.#lastWrites.get(register)?.get(block) ?? register;
  }

  #read(block: Block, mayGo: typeof isPure): void {
    this.liveness.set(block, new Set());
    const sourcesOf = (operands: readonly Operand[]): Source[] =>
      operands.filter(isRegister).map((register) => this.#sourceOf(block, register));
    for (const instruction of block.instructions) {
      const sources = sourcesOf(operandsOf(instruction));
      const write: Write = { kind: 'write', instruction, sources };
      for (const result of instruction.results) {
        obtain(this.#lastWrites, result, () => new Map<Block, Write>()).set(block, write);
      }
      if (!mayGo(instruction)) this.#pending.push([block, write]);
    }
    for (const source of sourcesOf(operandsOfTerminator(block.terminator))) {
      this.#pending.push([block, source]);
    }
  }

  #need(block: Block, { instruction, sources }: Write): void {
    if (this.needed.has(instruction)) return;
    this.needed.add(instruction);
    for (const source of sources) this.#pending.push([block, source]);
  }

  #keepAt(block: Block, register: Register): void {
    const live = lookUp(this.liveness, block);
    if (live.has(register)) return;
    live.add(register);
    for (const earlier of this.#predecessors(block)) {
      this.#steps++;
      this.#pending.push([earlier, this.#sourceOf(earlier, register)]);
    }
  }

  #keepEverywhere(register: Register): void {
    if (this.#liveEverywhere.has(register)) return;
    this.#liveEverywhere.add(register);
    for (const write of this.#lastWrites.get(register) ?? []) this.#pending.push(write);
  }
}

/** For code that will run as it is. Even a load whose result is dead must have its address. */
export const findLiveness = (blocks: readonly Block[]): Liveness =>
  new Uses(blocks, () => false).liveness;
