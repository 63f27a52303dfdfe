// What a queue with a signal does beyond skipping its commands.
import { hasCode, warn } from '../base/errors.js';
import { Waiting } from '../commands/outcomes.js';
import { CommandQueue } from '../commands/queue.js';
import { blockOfPoisonWord, markCopy, waitForAllUses } from '../memory/block.js';
import { Command } from '../native/layouts/commands.js';
import { nativeQueues } from '../native/queues.js';
import type { Completion } from '../transactions/transactions.js';
import type { Runtime } from './runtime.js';

export function queueWithSignal(runtime: Runtime, signal: AbortSignal): CommandQueue {
  const queue: CommandQueue = new CommandQueue(runtime.state.handle, {
    signal,
    fenceOutputs: () => fenceOutputs(runtime, queue),
  });
  return queue;
}

/**
 * An aborted queue that waits for another has yet to poison its outputs. So before its waits may
 * end, all later work on those blocks is made to follow it. Returns false if that cannot be done,
 * since some are another device's.
 */
function fenceOutputs({ transactions }: Runtime, queue: CommandQueue): boolean {
  const { writer, state } = transactions;
  let isFenced = false as boolean;
  const fence = (): undefined => {
    const blocks = nativeQueues.pendingOutputs(queue.ring)?.map(blockOfPoisonWord);
    isFenced = blocks !== undefined;
    if (!blocks?.length) return;
    for (const block of blocks) waitForAllUses(writer, block);
    writer.fence();
    for (const block of blocks) markCopy(state.store, writer, block);
  };
  void transactions.runIfRunning({ queue, waiting: Waiting.No }, Command.Words, fence, undefined);
  return isFenced;
}

/** Closing succeeds after an abort. If the abort comes meanwhile, nothing else can tell of it. */
export async function closedDespiteAbort(queue: CommandQueue, drained: Completion): Promise<void> {
  const wasAborted = queue.isAborted;
  try {
    await drained;
  } catch (error) {
    if (!queue.isAborted || !hasCode(error, 'ABORT_ERR')) throw error;
  }
  if (wasAborted || !queue.wasCutShort) return;
  warn(
    'ABORT_ERR',
    'A queue was aborted as it closed, so some of its work may not have run. ' +
      'Await its wait() before close(), which succeeds either way.',
  );
}
