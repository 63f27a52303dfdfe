// NVRTC keeps shared addresses in 64-bit registers, so each access first narrows its own copy. This
// makes accesses from one base use one register, which the emitter then need only deal with once.
import type { Block, Instruction, Operand } from '../ir.js';
import type { Kernel } from '../kernel.js';

const isNarrowing = ({ operation }: Instruction): boolean =>
  operation.kind === 'compute' && operation.primitive === 'truncate';

const isAccess = ({ operation }: Instruction): boolean =>
  operation.kind === 'load' || operation.kind === 'store';

function reuseIn(block: Block): void {
  /** Where each register was last written, and where each was first narrowed since then. */
  const [writes, narrowings] = [new Map<Operand, number>(), new Map<Operand, number>()];
  /** For each narrowing, the first one that gave the same value. */
  const firsts = new Map<number | undefined, number>();
  const { instructions } = block;
  block.instructions = instructions.map((instruction, at) => {
    const { operands, results } = instruction;
    const first = isAccess(instruction) ? firsts.get(writes.get(operands[0])) : undefined;
    const base = first === undefined ? undefined : instructions[first].results[0];
    const isIntact = base !== undefined && writes.get(base) === first;
    if (isNarrowing(instruction)) {
      if (!narrowings.has(operands[0])) narrowings.set(operands[0], at);
      firsts.set(at, narrowings.get(operands[0]) ?? at);
    }
    for (const result of results) {
      writes.set(result, at);
      narrowings.delete(result);
    }
    return isIntact ? { ...instruction, operands: operands.with(0, base) } : instruction;
  });
}

export function reuseAddresses({ blocks }: Kernel): void {
  blocks.forEach(reuseIn);
}
