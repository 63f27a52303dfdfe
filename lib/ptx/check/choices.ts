// NVIDIA's compiler turns `if (p) x += shared` into a load by every thread, and a choice. Only the
// threads that choose the value have read it, as far as the source goes.
import type { DecodedFunction } from '../decode.js';
import { operandsOf, operandsOfTerminator, type Instruction, type Operand } from '../ir.js';

export interface Choice {
  readonly select: Instruction;
  /** The value is used where the condition is this. */
  readonly when: boolean;
}

/** Finds the loads of a variable whose value goes only to one side of a select in the same block. */
export function findChoices({ blocks }: DecodedFunction): Map<Instruction, Choice> {
  const uses = new Map<Operand, number>();
  for (const { instructions, terminator } of blocks) {
    for (const operand of [
      ...instructions.flatMap(operandsOf),
      ...operandsOfTerminator(terminator),
    ])
      uses.set(operand, (uses.get(operand) ?? 0) + 1);
  }

  const follow = (instructions: Instruction[], start: number): Choice | undefined => {
    let [value] = instructions[start].results;
    for (let at = start + 1; at < instructions.length && uses.get(value) === 1; at++) {
      const next = instructions[at];
      const { operation, operands } = next;
      if (operation.kind === 'routine' || next.members || next.results.includes(value)) break;
      // A volatile access may come with a fence, which the check must not pass.
      if ('isVolatile' in operation && operation.isVolatile) break;
      const index = operands.indexOf(value);
      if (index < 0) continue;
      if (operation.kind !== 'compute') break;
      if (operation.primitive === 'select' && index > 0) return { select: next, when: index === 1 };
      [value] = next.results;
    }
    return undefined;
  };

  const choices = new Map<Instruction, Choice>();
  for (const { instructions } of blocks) {
    instructions.forEach((load, at) => {
      const { operation, results } = load;
      if (operation.kind !== 'load' || operation.isVolatile || results.length !== 1) return;
      // The compiler adds only loads that cannot stray, so any other may be a real overrun.
      if (load.operands[0].kind !== 'address') return;
      const choice = follow(instructions, at);
      if (choice) choices.set(load, choice);
    });
  }
  return choices;
}
