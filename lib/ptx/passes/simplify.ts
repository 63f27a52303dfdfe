// The passes that take away what a kernel does not need.
import { UnsupportedPtx } from '../errors.js';
import { predecessorsIn, reachable } from '../graph.js';
import { type Block, terminate } from '../ir.js';
import type { Kernel } from '../kernel.js';
import { Uses } from '../liveness.js';

const successorsOf = (block: Block): Block[] => block.successors;

export function removeDeadCode({ blocks }: Kernel): void {
  const { needed } = new Uses(blocks);
  for (const block of blocks) {
    block.instructions = block.instructions.filter((each) => needed.has(each));
  }
}

const ASKS_FOR_CLUSTERS = ['reqnctapercluster', 'explicitcluster', 'blocksareclusters'];

export function refuseUnsupported({ blocks, syntax }: Kernel): void {
  const directive = ASKS_FOR_CLUSTERS.find((name) => syntax.directives.has(name));
  if (directive) throw new UnsupportedPtx(`clusters (.${directive})`);
  for (const { operation, place } of blocks.flatMap(({ instructions }) => instructions)) {
    if (operation.kind === 'unsupported') throw new UnsupportedPtx(`${operation.what} at ${place}`);
  }
}

/** Where a jump to the block really leads. The empty blocks on the way then lead straight there. */
function destinationOf(start: Block): Block {
  const skipped = new Set<Block>();
  let block = start;
  while (block.instructions.length === 0 && block.terminator.kind === 'jump') {
    if (skipped.has(block)) break;
    skipped.add(block);
    [block] = block.successors;
  }
  for (const each of skipped) each.successors = [block];
  return block;
}

/** Skips empty blocks, and joins each block to the only one that leads to it. */
export function mergeBlocks(kernel: Kernel): void {
  const [entry] = kernel.blocks;
  for (const block of kernel.blocks) {
    const successors = (block.successors = block.successors.map(destinationOf));
    if (successors.length === 2 && successors[0] === successors[1]) {
      terminate(block, { kind: 'jump' }, successors[0]);
    }
  }
  const blocks = reachable([entry], successorsOf);
  const predecessors = predecessorsIn(blocks, successorsOf);
  for (const block of blocks) {
    while (block.terminator.kind === 'jump' && predecessors(block.successors[0]).length === 1) {
      const [next] = block.successors;
      for (const instruction of next.instructions) block.instructions.push(instruction);
      terminate(block, next.terminator, ...next.successors);
      blocks.delete(next);
    }
  }
  kernel.blocks = [...blocks];
}
