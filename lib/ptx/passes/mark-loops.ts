// Finds the loops at whose latch other threads should get a turn.
import { lookUp, obtain, reachable } from '../graph.js';
import { type Block, type Instruction, isRegister, type Operand, operandsOf } from '../ir.js';
import type { Kernel } from '../kernel.js';

/** Enough turns for every lane of a warp to win a compare-and-swap, and so to leave together. */
const PATIENCE = 64;
/** Code that counts on a warp's lockstep may take many turns over volatile memory without waiting. */
const LONG_PATIENCE = 4096;

const instructionsIn = (blocks: readonly Block[]): Instruction[] =>
  blocks.flatMap(({ instructions }) => instructions);

const isLoad = ({ operation }: Instruction): boolean => operation.kind === 'load';

/** The operands whose values may depend on the results of `sources`, through memory too. */
function dependents(instructions: readonly Instruction[], sources: Instruction[]): Set<Operand> {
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

/** A loop may be waiting if it branches on something that another thread can change. */
export function findWaitingLoops({ loops, liveness }: Kernel): void {
  for (const { blocks } of loops) {
    const instructions = instructionsIn(blocks);
    const pauses = instructions.some(({ operation: op }) => op.kind === 'routine' && op.pauses);
    const polls = instructions.filter(({ operation: op }) =>
      op.kind === 'load'
        ? op.space !== 'local' && (op.isVolatile || pauses)
        : op.kind === 'routine' && op.polls,
    );
    const polled = dependents(instructions, polls);
    const waits = blocks.some(
      ({ terminator }) => terminator.kind === 'branch' && polled.has(terminator.condition),
    );
    if (!waits) continue;
    const liveAtHead = lookUp(liveness, blocks[0]);
    const advances = instructions.some(({ results }) => results.some((r) => liveAtHead.has(r)));
    const patience = advances && !pauses && polls.every(isLoad) ? LONG_PATIENCE : PATIENCE;
    blocks[blocks.length - 1].terminator = { kind: 'yield', patience };
  }
}

/**
 * A grid-stride loop takes each thread far through memory at every turn. If all threads take each turn
 * together, they walk through it in order instead.
 */
export function findGridStrideLoops({ blocks, loops, liveness }: Kernel): void {
  const arithmetic = instructionsIn(blocks).filter(({ operation }) => operation.kind === 'compute');
  const readsGridSize = ({ operands }: Instruction): boolean =>
    operands.some((operand) => operand.kind === 'special' && operand.name.startsWith('nctaid'));
  const fromGridSize = dependents(arithmetic, arithmetic.filter(readsGridSize));

  for (const loop of loops.filter(({ depth }) => depth === 0)) {
    const latch = loop.blocks[loop.blocks.length - 1];
    const liveAtHead = lookUp(liveness, loop.blocks[0]);
    const strides = instructionsIn(loop.blocks).some(({ results }) =>
      results.some((result) => fromGridSize.has(result) && liveAtHead.has(result)),
    );
    const hasBarrier = loop.blocks.some(({ terminator }) => terminator.kind === 'barrier');
    if (strides && !hasBarrier && latch.terminator.kind === 'jump') {
      latch.terminator = { kind: 'interleave' };
    }
  }
}
