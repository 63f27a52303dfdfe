// Prints a kernel's IR, for the dumps.
import { isUniform, type Value } from './affine.js';
import { obtain } from './graph.js';
import { type Block, type Instruction, isEnd, type Operand, operandsOfTerminator } from './ir.js';
import type { Kernel } from './kernel.js';

function describeOperation({ operation }: Instruction): string {
  if (operation.kind === 'compute' || operation.kind === 'routine') return operation.name;
  if (operation.kind === 'call') return 'call';
  const { kind, ...details } = operation;
  const words = Object.entries<unknown>(details).map(
    ([key, value]) => value && `${key}=${JSON.stringify(value)}`,
  );
  return [kind, ...words.filter(Boolean)].join(' ');
}

function describeValue(value: Value): string {
  if (value === 'varying') return value;
  return isUniform(value) ? 'uniform' : `+ {${value.offsets.join()}}`;
}

export function printKernel({ blocks, plans }: Kernel): string {
  const inGang = plans.at(0)?.inGang;
  const labels = new Map(blocks.map((block, at) => [block, `b${at}`]));
  const labelOf = (block: Block): string =>
    isEnd(block) ? block.terminator.kind : (labels.get(block) ?? '?');
  const numbers = new Map<Operand, number>();
  const nameOf = (operand: Operand): string => {
    if (operand.kind === 'constant') return `0x${operand.value.toString(16)}`;
    if (operand.kind === 'address') return `&${operand.variable.name}`;
    if (operand.kind === 'special') return operand.name;
    return `${operand.name}#${obtain(numbers, operand, () => numbers.size)}`;
  };

  const printInstruction = (instruction: Instruction): string => {
    const { results, operands, members } = instruction;
    const parts = [
      results.length > 0 && `${results.map(nameOf).join(', ')} =`,
      describeOperation(instruction),
      operands.map(nameOf).join(', '),
      members && `among ${nameOf(members)}`,
      inGang && results.length > 0 && `; ${describeValue(inGang.valueOf(results[0]))}`,
    ];
    return `  ${parts.filter(Boolean).join(' ')}`;
  };
  const lines = blocks.flatMap((block, at) => {
    const { instructions, terminator, successors } = block;
    const waiting = [...(inGang?.waitingDuring(block) ?? [])].map(labelOf).join(', ');
    const targets = [...operandsOfTerminator(terminator).map(nameOf), ...successors.map(labelOf)];
    return [
      `b${at}:${waiting && ` ; others may wait at ${waiting}`}`,
      ...instructions.map(printInstruction),
      `  ${terminator.kind} ${targets.join(', ')}`.trimEnd(),
    ];
  });
  return lines.join('\n');
}
