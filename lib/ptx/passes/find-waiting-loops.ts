// Finds the loops that may go on until another thread does something. Their latches must let it.
import { dependents, instructionsIn, isLoad } from '../dependence.js';
import { lookUp, obtain } from '../graph.js';
import type { Block, Instruction, Operand } from '../ir.js';
import type { Kernel } from '../kernel.js';

/** Enough turns for every lane of a warp to win a compare-and-swap, and so to leave together. */
const PATIENCE = 64;
/** Code that counts on a warp's lockstep may take many turns over volatile memory without waiting. */
const LONG_PATIENCE = 4096;

export function findWaitingLoops({ loops, liveness }: Kernel): void {
  for (const { blocks } of loops) {
    const instructions = instructionsIn(blocks);
    const pauses = instructions.some(({ operation: op }) => op.kind === 'routine' && op.pauses);
    const polls = instructions.filter(({ operation: op }) =>
      op.kind === 'load'
        ? op.space !== 'local' && (op.isVolatile || pauses)
        : op.kind === 'routine' && op.polls,
    );
    if (polls.length === 0 || !lengthDependsOn(polls, blocks) || onlyRetries(blocks)) continue;
    const liveAtHead = lookUp(liveness, blocks[0]);
    const advances = instructions.some(({ results }) => results.some((r) => liveAtHead.has(r)));
    const patience = advances && !pauses && polls.every(isLoad) ? LONG_PATIENCE : PATIENCE;
    blocks[blocks.length - 1].terminator = { kind: 'yield', patience };
  }
}

/** The blocks that run exactly once in each whole turn: those that no edge passes over or repeats. */
function spineOf(loop: readonly Block[]): Set<Block> {
  const positions = new Map(loop.map((block, at) => [block, at]));
  // Each edge covers a range of blocks. These are the changes in how many do.
  const changes = new Array<number>(loop.length + 1).fill(0);
  loop.slice(0, -1).forEach(({ successors }, from) => {
    for (const to of successors.flatMap((next) => positions.get(next) ?? [])) {
      changes[to > from ? from + 1 : to]++;
      changes[to > from ? to : from + 1]--;
    }
  });
  let covering = 0;
  return new Set(loop.filter((_, at) => (covering += changes[at]) === 0));
}

/** Whether the polled values can decide when the loop ends, or it never does. */
function lengthDependsOn(polls: Instruction[], loop: readonly Block[]): boolean {
  const instructions = instructionsIn(loop);
  const branchesOn = (values: Set<Operand>, { terminator }: Block): boolean =>
    terminator.kind === 'branch' && values.has(terminator.condition);
  const polled = dependents(instructions, polls);
  if (!loop.some((block) => branchesOn(polled, block))) return false;

  // Such a branch may decide whether any block runs that is not on the spine.
  const [inside, spine] = [new Set(loop), spineOf(loop)];
  const optional = instructionsIn(loop.filter((block) => !spine.has(block)));
  const affected = dependents(instructions, [...polls, ...optional]);
  const exits = loop.filter(({ successors }) => successors.some((next) => !inside.has(next)));
  return exits.length === 0 || exits.some((exit) => !spine.has(exit) || branchesOn(affected, exit));
}

/**
 * Whether the loop repeats a compare-and-swap with the value that it last found, and ends once that
 * succeeds. Such a loop needs nothing of other threads, since only their own success can fail it.
 */
function onlyRetries(loop: readonly Block[]): boolean {
  if (spineOf(loop).size < loop.length) return false;
  // A value is named by the instruction that made it, or by the operand that had it as the turn began.
  const current = new Map<Operand, object>();
  const valueOf = (operand: Operand): object => obtain(current, operand, () => operand);
  const tests = new Map<object, { isEqual: boolean; sides: object[] }>();
  let swap: { expected: object; found: object } | undefined;
  let endsOnSuccess = false;
  for (const { instructions, terminator, successors } of loop) {
    for (const instruction of instructions) {
      const { operation: op, operands, results } = instruction;
      const sides = operands.map(valueOf);
      const primitive = op.kind === 'compute' ? op.primitive : undefined;
      if (op.kind === 'routine' && op.comparesAndSwaps)
        swap = { expected: sides[1], found: instruction };
      if (primitive === 'eq' || primitive === 'ne')
        tests.set(instruction, { isEqual: primitive === 'eq', sides });
      for (const result of results)
        current.set(result, primitive === 'move' ? sides[0] : instruction);
    }
    const test =
      terminator.kind === 'branch' ? tests.get(valueOf(terminator.condition)) : undefined;
    if (swap && test?.sides.includes(swap.expected) && test.sides.includes(swap.found)) {
      endsOnSuccess ||= !loop.includes(successors[test.isEqual ? 0 : 1]);
    }
  }
  const swaps = instructionsIn(loop).filter(
    ({ operation: op }) => op.kind === 'routine' && op.polls,
  );
  const isFedBack = swap !== undefined && current.get(swap.expected as Operand) === swap.found;
  return endsOnSuccess && isFedBack && swaps.length === 1;
}
