// Once a program has an array's address, its kernels can use the memory without the runtime knowing.
import { addressOfBlock, Contents, contentsOf } from '../memory/block.js';
import { nativeCheck } from '../native/check.js';
import { Mark } from '../native/layouts/block.js';
import { WORDS_PER_COMMAND } from '../native/layouts/commands.js';
import { isLive } from '../shared/records.js';
import { noteExposed } from '../tools/tools.js';
import { Access, type DeviceQueue } from '../transactions/encoder.js';
import type { DeviceBuffer } from './device-array.js';

/**
 * Zeroes a new allocation now. Left to its first known use, that could wipe such a kernel's
 * results.
 */
export function expose(
  { encoder, submission }: DeviceQueue,
  { record, serial, block }: DeviceBuffer,
): void {
  const { transactions } = encoder;
  const { state } = transactions;
  const isUnused = (): boolean => isLive(record, serial) && contentsOf(block) !== Contents.Ready;
  const clear = (): undefined => {
    if (isUnused()) encoder.acquire(block, Access.Shared);
  };
  if (block !== 0 && !state.lost && state.ifRunning(isUnused)) {
    void transactions.runIfRunning(submission, WORDS_PER_COMMAND, clear, undefined);
  }
  state.ifRunning(() => {
    if (block === 0 || !isLive(record, serial)) return;
    transactions.pool.mark(block, Mark.Exposed);
    transactions.pool.mark(block, Mark.Shared);
    if (transactions.pool.isChecked) nativeCheck.exposeArray(addressOfBlock(block));
  });
  noteExposed(block);
}
