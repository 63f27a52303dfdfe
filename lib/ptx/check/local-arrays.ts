// Finds which of a function's local arrays each address comes from, whatever path leads to it.
// NVIDIA's compilers merge the arrays in one variable, to which %SP and %SPL point, and reach each of
// them by adding its offset to one of those.
import type { DecodedFunction } from '../decode.js';
import { instructionsIn } from '../dependence.js';
import { obtain } from '../graph.js';
import { type Instruction, isRegister, type NamedArray, type Operand } from '../ir.js';
import type { Variable } from '../syntax/tree.js';
import { sourceName } from './names.js';

/** A plain value owes nothing to any array. A mixed one does, but may point anywhere. */
type Origin = NamedArray | 'plain' | 'mixed';

const STACK_POINTERS = ['%SP', '%SPL'];
const MERGED = /^__local_depot/;

/** If the instruction adds a constant to a register, gives both. */
function displacementIn({ operation, operands }: Instruction): [Operand, number] | undefined {
  if (operation.kind !== 'compute' || operation.primitive !== 'add') return undefined;
  return operands[1].kind === 'constant' ? [operands[0], Number(operands[1].value)] : undefined;
}

/** The instructions that give the start of an array. */
function findStarts(decoded: DecodedFunction): Map<Instruction, NamedArray> {
  const variables = new Map<number, NamedArray>();
  let merged: NamedArray | undefined;
  for (const [key, slot] of decoded.frameLayout.slots) {
    const { space, name = '' } = key as Partial<Variable>;
    if (space !== 'local' || slot.bytes === 0) continue;
    if (MERGED.test(name)) variables.set(slot.offset, (merged = { ...slot, name: '' }));
    else variables.set(slot.offset, { ...slot, name: sourceName(name) });
  }

  const starts = new Map<Instruction, NamedArray>();
  const parts = new Map<number, Instruction[]>();
  for (const instruction of instructionsIn(decoded.blocks)) {
    const [base, offset = 0] = displacementIn(instruction) ?? [];
    const variable = base === decoded.frame ? variables.get(offset) : undefined;
    if (variable) starts.set(instruction, variable);
    if (base?.kind === 'register' && STACK_POINTERS.includes(base.name)) {
      obtain(parts, offset, () => []).push(instruction);
    }
  }
  if (merged === undefined) return starts;
  // Each array reaches as far as the next.
  let end = merged.bytes;
  for (const [offset, instructions] of [...parts].sort(([a], [b]) => b - a)) {
    if (offset >= end) continue;
    const array = { offset: merged.offset + offset, bytes: end - offset, name: '' };
    for (const instruction of instructions) starts.set(instruction, array);
    end = offset;
  }
  return starts;
}

const either = (a: Origin, b: Origin): Origin => (a === b ? a : 'mixed');

function originOfResult({ operation }: Instruction, origins: readonly Origin[]): Origin {
  if (operation.kind !== 'compute' || operation.result === 'pred') return 'plain';
  const [a, b, c] = origins;
  const { primitive } = operation;
  if (primitive === 'move') return a;
  if (primitive === 'select') return either(b, c);
  const adds = primitive === 'add' || primitive === 'or';
  if (adds && a === 'plain') return b;
  if ((adds || primitive === 'sub') && b === 'plain') return a;
  return origins.every((origin) => origin === 'plain') ? 'plain' : 'mixed';
}

export function findLocalArrays(
  decoded: DecodedFunction,
): (address: Operand) => NamedArray | undefined {
  const starts = findStarts(decoded);
  if (starts.size === 0) return () => undefined;
  const instructions = instructionsIn(decoded.blocks);
  const written = new Set<Operand>(instructions.flatMap(({ results }) => results));
  const readers = new Map<Operand, Instruction[]>();
  for (const instruction of instructions) {
    for (const operand of instruction.operands.filter(isRegister)) {
      obtain(readers, operand, () => []).push(instruction);
    }
  }

  // A register's origin changes at most twice: when it is first known, and when it becomes mixed.
  const origins = new Map<Operand, Origin>([[decoded.top, 'plain']]);
  const pending = new Set(instructions);
  for (const instruction of pending) {
    pending.delete(instruction);
    const { operands, results } = instruction;
    const known = operands.flatMap((each) =>
      written.has(each) ? (origins.get(each) ?? []) : 'plain',
    );
    if (known.length < operands.length) continue;
    const origin = starts.get(instruction) ?? originOfResult(instruction, known);
    for (const result of results) {
      const earlier = origins.get(result);
      const merged = either(earlier ?? origin, origin);
      origins.set(result, merged);
      if (merged !== earlier) for (const reader of readers.get(result) ?? []) pending.add(reader);
    }
  }
  return (address) => {
    const origin = origins.get(address);
    return typeof origin === 'object' ? origin : undefined;
  };
}
