// Sorts the blocks so that lanes come together again. When the lanes of a warp part, those at the
// earliest block always run first. So each block goes after all that lead to it, and each loop's blocks
// are adjacent and end in one latch, where the lanes gather before they go round again.
import { UnsupportedPtx } from '../errors.js';
import { components, isCycle, predecessorsIn, reachable } from '../graph.js';
import { type Block, isEnd, newBlock, synchronises, terminate } from '../ir.js';
import type { Kernel } from '../kernel.js';
import { findLiveness } from '../liveness.js';

const DEEPEST_NESTING = 500;

/** The blocks from which a lane may yet come to a barrier or a collective. */
export function blocksBeforeMeeting(blocks: readonly Block[]): Set<Block> {
  const predecessors = predecessorsIn(blocks, (block) => block.successors);
  return reachable(blocks.filter(synchronises), predecessors);
}

export function orderBlocks(kernel: Kernel): void {
  const beforeMeeting = blocksBeforeMeeting(kernel.blocks);
  const ordered: Block[] = [];

  const order = (head: Block, inside: ReadonlySet<Block>, depth: number): void => {
    if (depth > DEEPEST_NESTING) throw new UnsupportedPtx(`over ${DEEPEST_NESTING} nested loops`);
    // Lanes that will never meet the others go first, so that no barrier finds them waiting.
    const successors = (block: Block): Block[] =>
      block.successors
        .filter((next) => inside.has(next))
        .sort((a, b) => Number(beforeMeeting.has(b)) - Number(beforeMeeting.has(a)));
    for (const component of components(head, successors)) {
      if (!isCycle(component, successors)) {
        ordered.push(component[0]);
        continue;
      }
      const [start, latch] = [ordered.length, addLatch(component)];
      order(component[0], new Set(component), depth + 1);
      ordered.push(latch);
      kernel.loops.push({ blocks: ordered.slice(start), depth });
    }
  };
  order(kernel.blocks[0], new Set(kernel.blocks.filter((block) => !isEnd(block))), 0);
  kernel.blocks = ordered;
  kernel.liveness = findLiveness(ordered);
}

/** Leads every edge back to the loop's head through a new block. */
function addLatch(loop: readonly Block[]): Block {
  const [head, latch] = [loop[0], newBlock()];
  for (const block of loop) {
    block.successors = block.successors.map((next) => (next === head ? latch : next));
  }
  terminate(latch, { kind: 'jump' }, head);
  return latch;
}
