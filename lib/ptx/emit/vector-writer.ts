// The registers of vector code are C++ variables, and it knows which of them are affine.
import { isUniform, UNIFORM, type Value } from '../affine.js';
import { obtain } from '../graph.js';
import type { Access, Block, Instruction, Operand, Register, SpecialName } from '../ir.js';
import type { Kernel, VectorPlan } from '../kernel.js';
import { elementType } from './access.js';
import { GangWriter, partType } from './gang-writer.js';
import { writeInstruction } from './instruction.js';
import type { ModuleText, Sites, Stride } from './module-text.js';
import { checkMembers } from './warp.js';

/** The specials that differ among gangs. prelude/ptx/gangs.h declares what they use. */
const IN_GANG: Partial<Record<SpecialName, string>> = {
  'tid.x': 'gang->x',
  'tid.y': 'gang->y',
  'tid.z': 'gang->z',
  'ctaid.x': '(blocks.index.x + (kInBatches ? gang->block : 0))',
  'ctaid.y': 'blocks.index.y',
  'ctaid.z': 'blocks.index.z',
  thread: 'gang->thread',
  laneid: '0u',
  tally: 'tally',
  localBase: 'gang->local',
};

export interface Variable {
  readonly type: string;
  readonly name: string;
}

export class VectorWriter extends GangWriter {
  readonly blend = 'select';
  readonly hasQuickChecks: boolean;
  /** The constants that hold the arguments, by the C++ that reads them. */
  readonly arguments = new Map<string, string>();
  readonly #numbers = new Map<Register, number>();
  #block: Block;
  /** What this block has put in the trail so far. */
  #trail = { hasLanes: false, site: -1, sharedBases: new Set<Operand>() };

  constructor(
    readonly kernel: Kernel,
    readonly plan: VectorPlan,
    module: ModuleText,
    readonly sites: Sites,
  ) {
    super(module, plan.lanes, kernel.request.vectorBytes / 4);
    this.hasQuickChecks = !kernel.hasReservedShared;
    [this.#block] = kernel.blocks;
  }

  valueOf(operand: Operand): Value {
    return this.plan.inGang.valueOf(operand);
  }

  /** Whether all the threads of a block that are at one place have the same value. */
  isCommon(operand: Operand): boolean {
    return isUniform(this.valueOf(operand)) && isUniform(this.plan.inBlock.valueOf(operand));
  }

  resultOf(instruction: Instruction): Value {
    return this.plan.inGang.resultOf(instruction);
  }

  nameOf(operand: Operand): string {
    if (operand.kind === 'register') {
      return `r${obtain(this.#numbers, operand, () => this.#numbers.size)}`;
    }
    const invariant = this.module.invariant(operand, this.kernel);
    return invariant ?? (IN_GANG[(operand as { name: SpecialName }).name] as string);
  }

  partOf(operand: Operand, index: number): string {
    return `${this.nameOf(operand)}_${index}`;
  }

  variablesOf(register: Register): Variable[] {
    const { width } = register;
    const value = this.valueOf(register);
    if (width === 1) return [{ type: 'u32', name: this.nameOf(register) }];
    if (value === 'varying') {
      const parts = this.pieceIndices(width === 64).map((index) => this.partOf(register, index));
      return parts.map((name) => ({ type: partType(width), name }));
    }
    const { base, wrapped } = this.scalarOf(register, value);
    return [
      { type: `u${width}`, name: base },
      ...(value.wrap ? [{ type: 'u32', name: wrapped }] : []),
    ];
  }

  mustBlend(register: Register): boolean {
    return this.plan.inGang.mustBlend(this.#block, register);
  }

  offsetOf({ offset }: Pick<Access, 'offset'>): string {
    return String(offset);
  }

  siteOf({ place }: Pick<Instruction, 'place'>): string {
    return String(this.sites.indexOf(place, 'kFirstLane'));
  }

  isPadded({ space }: Access): boolean {
    return space === 'shared' && !this.kernel.hasDynamicShared;
  }

  blame({ operation, operands, place }: Instruction, stride: Stride, address?: string): void {
    const trail = this.#trail;
    // Static shared memory faults only far out of bounds. Then so was the first access from that base.
    const isAccess = operation.kind === 'load' || operation.kind === 'store';
    if (isAccess && this.isPadded(operation) && stride !== 'kScattered') {
      if (trail.sharedBases.has(operands[0])) return;
      trail.sharedBases.add(operands[0]);
    }
    const site = this.sites.indexOf(place, stride);
    if (!trail.hasLanes) this.write(`work->trail.lanes = ${this.mask};`);
    if (site !== trail.site) this.write(`work->trail.site = ${site};`);
    if (address) this.write(`leaveAddress(work, ${address});`);
    // A routine narrows the lanes as it goes.
    trail.hasLanes = operation.kind !== 'routine';
    trail.site = site;
  }

  writeInstructions(block: Block): void {
    this.#block = block;
    this.#trail = { hasLanes: false, site: -1, sharedBases: new Set() };
    this.isFull = this.plan.isWhole && this.plan.inGang.hasEveryone(block);
    if (this.isFull) this.write(`m = ${this.mask};`);
    for (const instruction of block.instructions) {
      const { operation, results, members } = instruction;
      this.#mark(instruction.place);
      if (members) checkMembers(this, instruction, members);
      if (operation.kind === 'argument') {
        const read = `read<${elementType(operation)}>(launch.arguments + ${operation.offset})`;
        const base = obtain(this.arguments, read, () => `argument${this.arguments.size}`);
        this.assignScalar(results[0], { value: UNIFORM, base, wrapped: '0' });
      } else {
        writeInstruction(this, instruction);
      }
      for (const result of results) this.#trail.sharedBases.delete(result);
    }
    this.#mark('');
  }

  /** A mark does not count towards the compile budget. */
  #mark(place: string): void {
    if (this.kernel.request.marksPlaces) this.lines.push(`//@${JSON.stringify(place)}`);
  }
}
