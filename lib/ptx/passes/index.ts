// The passes over a kernel, in order. Any of them may throw UnsupportedPtx.
import type { Kernel } from '../kernel.js';
import { dropFlushes } from './drop-flushes.js';
import { expandCalls } from './expand-calls.js';
import { findGridStrideLoops } from './find-grid-stride-loops.js';
import { findWaitingLoops } from './find-waiting-loops.js';
import { orderBlocks } from './order-blocks.js';
import { placeShared } from './place-shared.js';
import { planVectors } from './plan-vectors.js';
import { reuseAddresses } from './reuse-addresses.js';
import { mergeBlocks, refuseUnsupported, removeDeadCode } from './simplify.js';

export const PASSES: readonly (readonly [name: string, run: (kernel: Kernel) => void])[] = [
  // Every later pass sees one graph, with no calls.
  ['expand-calls', expandCalls],
  // This leaves dead code behind.
  ['reuse-addresses', reuseAddresses],
  // A read of a special register that nothing uses must not refuse the kernel.
  ['remove-dead-code', removeDeadCode],
  ['refuse-unsupported', refuseUnsupported],
  // Dead assignments would make more registers suspect.
  ['drop-flushes', dropFlushes],
  // Only the variables that are still used take room.
  ['place-shared', placeShared],
  // This would remove the latches, so it comes before them.
  ['merge-blocks', mergeBlocks],
  ['order-blocks', orderBlocks],
  // Both mark latches. Waiting is a matter of being right, so it goes before speed.
  ['find-waiting-loops', findWaitingLoops],
  ['find-grid-stride-loops', findGridStrideLoops],
  ['plan-vectors', planVectors],
];
