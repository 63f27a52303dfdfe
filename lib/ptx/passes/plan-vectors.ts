// Decides whether a kernel can have vector code. That code lets lanes run only in the order of their
// blocks, so it is right only if no lane ever has to stand aside for a later one.
import { knownValue } from '../affine.js';
import { type Barrier, type Instruction, operandsOf } from '../ir.js';
import type { Kernel, VectorPlan } from '../kernel.js';
import { type Pattern, patternOf } from '../patterns.js';
import { type GangShape, Uniformity } from '../uniformity.js';
import { blocksBeforeMeeting } from './order-blocks.js';

const WARP = 32;
/** The analysis takes more than linear time, and so does the C++ compiler. */
const MOST_INSTRUCTIONS = 12_000;
const MOST_BLOCKS = 600;
/** A larger kernel would gain little from a second version, and take twice as long to compile. */
const MOST_IN_TWO_VERSIONS = 300;
/** Each place where gangs take turns has a bit in a word. */
const MOST_TURNS = 63;

export const TOO_LARGE = 'it is too large to compile quickly';

/** Whether the instruction could tell a gang from a warp. Volatile code may count on lockstep. */
function seesWarp(instruction: Instruction): boolean {
  const { operation: op, members } = instruction;
  if (members !== undefined || op.kind === 'ballot') return true;
  if ((op.kind === 'load' || op.kind === 'store') && op.isVolatile) return true;
  return operandsOf(instruction).some((each) => each.kind === 'special' && each.name === 'laneid');
}

function obstacleIn({ blocks, request }: Kernel, instructions: number): string | undefined {
  const kinds = blocks.map(({ terminator }) => terminator.kind);
  const turns = kinds.filter((kind) => kind === 'barrier' || kind === 'interleave').length;
  if (request.onlyInterpreted) return 'that was asked for';
  if (kinds.includes('yield')) return 'it has a loop that may wait for another thread';
  const fits = instructions <= MOST_INSTRUCTIONS && blocks.length <= MOST_BLOCKS;
  return fits && turns <= MOST_TURNS ? undefined : TOO_LARGE;
}

function obstacleToGangs({ blocks }: Kernel, inGang: Uniformity): string | undefined {
  const isPlain = ({ id, count }: Barrier): boolean =>
    count === undefined && knownValue(inGang.valueOf(id), 32) === 0n;
  const beforeMeeting = blocksBeforeMeeting(blocks);
  for (const block of blocks) {
    const { terminator, instructions } = block;
    const waiting = [...inGang.waitingDuring(block)];
    if (terminator.kind === 'barrier') {
      if (!isPlain(terminator)) return `it has a named barrier at ${terminator.place}`;
      if (waiting.length > 0) return `a warp may be divided at the barrier at ${terminator.place}`;
    }
    // Lanes that will exit without meeting anyone need not be waited for.
    const collective = instructions.find(({ members }) => members);
    if (collective && waiting.some((each) => beforeMeeting.has(each))) {
      return `a warp may be divided at the warp function at ${collective.place}`;
    }
  }
  return undefined;
}

const ACCESS_COSTS: Record<Pattern, number> = { uniform: 0, adjacent: 0, strided: 1, scattered: 2 };

function costOfAccesses(instructions: readonly Instruction[], inGang: Uniformity): number {
  const patterns = instructions.flatMap((instruction) => patternOf(instruction, inGang) ?? []);
  return patterns.reduce((cost, pattern) => cost + ACCESS_COSTS[pattern], 0);
}

export function planVectors(kernel: Kernel): void {
  // Checked code should take the path that it takes unchecked.
  const instructions = kernel.blocks
    .flatMap((block) => block.instructions)
    .filter(({ operation }) => operation.kind !== 'check');
  kernel.reason = obstacleIn(kernel, instructions.length) ?? '';
  if (kernel.reason) return;
  const inBlock = new Uniformity(kernel, 'block');
  const planFor = (shape: GangShape): VectorPlan => {
    return { ...shape, inGang: new Uniformity(kernel, shape), inBlock };
  };
  const vectorLanes = kernel.request.vectorBytes / 4;
  const needsWarps = instructions.some(seesWarp);
  const plan = planFor({ lanes: needsWarps ? WARP : vectorLanes, isWhole: needsWarps });
  kernel.reason = obstacleToGangs(kernel, plan.inGang) ?? '';
  if (kernel.reason) return;
  kernel.plans = [plan];
  kernel.reason = needsWarps
    ? `it depends on warps, so it is interpreted unless blockDim.x is a multiple of ${WARP}`
    : 'nothing in it depends on warps';
  if (needsWarps || instructions.length > MOST_IN_TWO_VERSIONS) return;

  // Wider gangs halve the scalar work, unless their lanes have less in common.
  const wide = planFor({ lanes: 2 * vectorLanes, isWhole: true });
  const [ours, theirs] = [wide, plan].map(({ inGang }) => costOfAccesses(instructions, inGang));
  if (ours <= theirs && !obstacleToGangs(kernel, wide.inGang)) kernel.plans.unshift(wide);
}
