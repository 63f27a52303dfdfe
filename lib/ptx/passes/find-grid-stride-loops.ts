// A grid-stride loop takes each thread far through memory at every turn. If all threads take each turn
// together, they walk through it in order instead.
import { dependents, instructionsIn } from '../dependence.js';
import { lookUp } from '../graph.js';
import type { Instruction } from '../ir.js';
import type { Kernel } from '../kernel.js';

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
