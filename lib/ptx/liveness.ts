// Finds the registers whose values may still be needed.
import { lookUp, predecessorsIn } from './graph.js';
import {
  type Block,
  type Instruction,
  isPure,
  isRegister,
  operandsOf,
  operandsOfTerminator,
  type Register,
} from './ir.js';

/** The registers that are live at the start of each block. */
export type Liveness = ReadonlyMap<Block, ReadonlySet<Register>>;

/**
 * Walks a block backwards, and returns what is live at its start. `onNeeded` hears of each
 * instruction that has an effect or a live result, while `live` holds what is live after it. What only
 * the others read is not live.
 */
export function walkBack(
  block: Block,
  liveness: Liveness,
  onNeeded?: (instruction: Instruction, live: ReadonlySet<Register>) => void,
): Set<Register> {
  const live = new Set(operandsOfTerminator(block.terminator).filter(isRegister));
  for (const next of block.successors) for (const each of liveness.get(next) ?? []) live.add(each);
  for (const instruction of block.instructions.toReversed()) {
    if (isPure(instruction) && !instruction.results.some((result) => live.has(result))) continue;
    onNeeded?.(instruction, live);
    for (const result of instruction.results) live.delete(result);
    for (const operand of operandsOf(instruction)) if (isRegister(operand)) live.add(operand);
  }
  return live;
}

export function findLiveness(blocks: readonly Block[]): Liveness {
  const liveness = new Map(blocks.map((block) => [block, new Set<Register>()]));
  const predecessors = predecessorsIn(blocks, (block) => block.successors);
  const stale = new Set(blocks);
  const backwards = blocks.toReversed();
  while (stale.size > 0) {
    for (const block of backwards) {
      if (!stale.delete(block)) continue;
      const live = walkBack(block, liveness);
      if (live.size === lookUp(liveness, block).size) continue;
      liveness.set(block, live);
      for (const earlier of predecessors(block)) stale.add(earlier);
    }
  }
  return liveness;
}
