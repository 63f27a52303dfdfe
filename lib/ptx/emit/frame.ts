// Gives each value of an interpreted kernel a slot in its warp's frame.
import { obtain } from '../graph.js';
import {
  type Block,
  type Instruction,
  isRegister,
  type Operand,
  operandsOf,
  operandsOfTerminator,
  type Register,
  type SpecialName,
  type Width,
} from '../ir.js';
import type { Kernel } from '../kernel.js';
import type { ModuleText } from './module-text.js';

/** The interpreter fills these in. prelude/ptx/steps.h has their places, below FIRST_SLOT. */
const FIXED_SLOTS: Partial<Record<SpecialName, string>> = {
  'tid.x': 'kThreadX',
  'tid.y': 'kThreadY',
  'tid.z': 'kThreadZ',
  'ctaid.x': 'kBlockX',
  'ctaid.y': 'kBlockY',
  'ctaid.z': 'kBlockZ',
  thread: 'kThread',
  laneid: 'kLane',
  tally: 'kTally',
  localBase: 'kLocalBase',
};
const FIRST_SLOT = 1536;
const SLOT_BYTES = { 1: 64, 32: 128, 64: 256 };

export class Frame {
  bytes = FIRST_SLOT;
  /** The C++ that says what to put in each slot that never changes. */
  readonly invariants: string[] = [];
  /** The same for plain numbers. In a static table, thousands cost the C++ compiler nothing. */
  readonly constants: string[] = [];
  readonly #kernel: Kernel;
  readonly #module: ModuleText;
  readonly #named = new Map<string, number>();
  readonly #slots = new Map<Register, number>();
  readonly #outliveBlocks = new Set<Register>();
  /** Widths never share a slot, so that each lane keeps to its own bytes while others wait. */
  readonly #free: Record<Width, number[]> = { 1: [], 32: [], 64: [] };

  constructor(kernel: Kernel, module: ModuleText) {
    this.#kernel = kernel;
    this.#module = module;
    for (const live of new Set(kernel.liveness.values()))
      for (const each of live) this.#outliveBlocks.add(each);
  }

  slotOf(operand: Operand): number | string {
    const { width } = operand;
    if (isRegister(operand)) {
      const reused = (): number | undefined =>
        this.#outliveBlocks.has(operand) ? undefined : this.#free[width].pop();
      return obtain(this.#slots, operand, () => reused() ?? this.#add(width));
    }
    const code = this.#module.invariant(operand, this.#kernel);
    const table = operand.kind === 'constant' ? this.constants : this.invariants;
    if (code !== undefined) return this.invariant(code, width, table);
    return FIXED_SLOTS[(operand as { name: SpecialName }).name] as string;
  }

  invariant(code: string, width: Width, table = this.invariants): number {
    return obtain(this.#named, `${width} ${code}`, () => {
      const slot = this.#add(width);
      table.push(`{${slot}, ${width}, ${code}}`);
      return slot;
    });
  }

  /** Where collectives keep a result or an operand. */
  mailbox(index: number, width: Width): number {
    return obtain(this.#named, `mailbox ${index} ${width}`, () => this.#add(width));
  }

  /** Visits a block's instructions. A register that lives only here gives its slot up after its last use. */
  visit(block: Block, write: (instruction: Instruction) => void): void {
    const registersOf = (instruction: Instruction): Register[] => [
      ...instruction.results,
      ...operandsOf(instruction).filter(isRegister),
    ];
    const lastUses = new Map<Operand, Instruction>();
    for (const instruction of block.instructions) {
      for (const each of registersOf(instruction)) lastUses.set(each, instruction);
    }
    for (const each of operandsOfTerminator(block.terminator)) lastUses.delete(each);

    for (const instruction of block.instructions) {
      write(instruction);
      for (const each of registersOf(instruction)) {
        const slot = this.#slots.get(each);
        if (lastUses.get(each) !== instruction || this.#outliveBlocks.has(each) || !slot) continue;
        this.#slots.delete(each);
        this.#free[each.width].push(slot);
      }
    }
  }

  #add(width: Width): number {
    return (this.bytes += SLOT_BYTES[width]) - SLOT_BYTES[width];
  }
}
