// Follows values from the instructions that make them to those that use them.
import { obtain, reachable } from './graph.js';
import { type Block, type Instruction, isRegister, type Operand, operandsOf } from './ir.js';

export const instructionsIn = (blocks: readonly Block[]): Instruction[] =>
  blocks.flatMap(({ instructions }) => instructions);

export const isLoad = ({ operation }: Instruction): boolean => operation.kind === 'load';

/** The operands whose values may depend on the results of `sources`, through memory too. */
export function dependents(
  instructions: readonly Instruction[],
  sources: Instruction[],
): Set<Operand> {
  const readers = new Map<Operand, Instruction[]>();
  for (const instruction of instructions) {
    for (const operand of operandsOf(instruction).filter(isRegister)) {
      obtain(readers, operand, () => []).push(instruction);
    }
  }
  const loads = instructions.filter(isLoad);
  const affected = reachable(sources, ({ operation, results }) =>
    operation.kind === 'store'
      ? loads.splice(0)
      : results.flatMap((result) => readers.get(result) ?? []),
  );
  return new Set([...affected].flatMap(({ results }) => results));
}
