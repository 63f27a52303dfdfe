// With fastMath, every float instruction flushes its operands and its result, which costs more than
// the arithmetic. Most of those values cannot be subnormal, as when they have just been flushed.
import { obtain, reachable } from '../graph.js';
import { FLUSH_F32, subnormalsIn } from '../instructions/arithmetic/subnormals.js';
import { move } from '../instructions/primitives.js';
import type { Operand } from '../ir.js';
import type { Kernel } from '../kernel.js';

/** An operand other than a register is taken at face value. */
function mayBeSubnormal(operand: Operand): boolean {
  if (operand.kind !== 'constant') return operand.kind !== 'register';
  return (operand.value & 0x7f800000n) === 0n && (operand.value & 0x7fffffn) !== 0n;
}

export function dropFlushes({ blocks }: Kernel): void {
  const instructions = blocks.flatMap((block) => block.instructions);
  if (!instructions.some(({ operation }) => operation === FLUSH_F32)) return;

  // A register is suspect if any of its assignments is, wherever that lies.
  const origins: Operand[] = [];
  const heirs = new Map<Operand, Operand[]>();
  for (const { operation, operands, results } of instructions) {
    const subnormals = subnormalsIn(operation);
    if (subnormals === 'any') origins.push(...results);
    if (subnormals !== 'inherited') continue;
    for (const operand of operands.filter(({ width }) => width > 1)) {
      obtain(heirs, operand, () => []).push(...results);
      if (mayBeSubnormal(operand)) origins.push(operand);
    }
  }
  const suspects = reachable(origins, (operand) => heirs.get(operand) ?? []);

  for (const block of blocks) {
    block.instructions = block.instructions.map((instruction) => {
      if (instruction.operation !== FLUSH_F32) return instruction;
      const [value] = instruction.operands;
      const isNeeded = suspects.has(value) || mayBeSubnormal(value);
      return isNeeded ? instruction : { ...instruction, operation: move(32) };
    });
  }
}
