// Cuts a kernel into regions. A region is all that a gang can run before it has to let the others have
// a turn, so it starts at the entry, after a barrier, or after a turn of a grid-stride loop.
import { lookUp, reachable } from '../graph.js';
import {
  type Block,
  isEnd,
  isRegister,
  operandsOf,
  operandsOfTerminator,
  type Register,
} from '../ir.js';
import type { Kernel, VectorPlan } from '../kernel.js';

export interface Region {
  readonly index: number;
  /** The block at whose end gangs stopped before this region. The first region has none. */
  readonly after?: Block;
  readonly entry: Block;
  /** The blocks at which some lanes may be waiting as the region starts. */
  readonly waiting: readonly Block[];
  /** These are in the kernel's order. A block may be in several regions. */
  readonly blocks: readonly Block[];
  /** The registers that the region writes, and those that it reads or writes. */
  readonly written: ReadonlySet<Register>;
  readonly used: ReadonlySet<Register>;
  /** The registers whose values from before the region may be needed. */
  readonly live: ReadonlySet<Register>;
}

export const endsTurn = ({ terminator }: Block): boolean =>
  terminator.kind === 'barrier' || terminator.kind === 'interleave';

export function findRegions(kernel: Kernel, { inGang }: VectorPlan): Region[] {
  return [undefined, ...kernel.blocks.filter(endsTurn)].map((after, index) => {
    const entry = after?.successors[0] ?? kernel.blocks[0];
    const waiting = after ? [...inGang.waitingDuring(after)] : [];
    const reached = reachable([entry, ...waiting], (block) =>
      endsTurn(block) ? [] : block.successors,
    );
    const blocks = kernel.blocks.filter((block) => reached.has(block) && !isEnd(block));
    const instructions = blocks.flatMap((block) => block.instructions);
    const written = new Set(instructions.flatMap(({ results }) => results));
    const read = [
      ...instructions.flatMap(operandsOf),
      ...blocks.flatMap(({ terminator }) => operandsOfTerminator(terminator)),
    ];
    const starts = [entry, ...waiting].filter((block) => !isEnd(block));
    const live = new Set(starts.flatMap((block) => [...lookUp(kernel.liveness, block)]));
    const used = new Set([...written, ...read.filter(isRegister)]);
    return { index, after, entry, waiting, blocks, written, used, live };
  });
}
