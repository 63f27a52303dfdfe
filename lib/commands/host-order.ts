// Keeps two copies of overlapping host bytes in lock order across queues, if either is a download.
// The copies may belong to different mappings, or to ones that have ended. So this looks for
// conflicts among the pending commands of the other rings.
import { Command, Opcode, OPCODE_MASK, Transfer } from '../native/layouts/commands.js';
import { heap, refreshHeap } from '../shared/heap.js';
import { isPending, lastTransferWordOf, mayTransfer, nextRing, wordAt } from './ring.js';
import { type CommandWriter, hostEndOf, type TransferSpec } from './writer.js';

/** The search runs under the lock, so it stops after this many transfers and waits for the rest. */
const MOST_EXAMINED = 256;

const fieldOf = (command: number, field: Transfer): number => heap.doubles[(command + field) >> 1];

export function orderAfterHostCopies(
  writer: CommandWriter,
  firstRing: number,
  spec: TransferSpec,
  isDownload: boolean,
): void {
  for (let ring = firstRing; ring !== 0; ring = nextRing(ring)) {
    if (ring === writer.ring) continue;
    // Another thread can open a ring without the lock.
    refreshHeap();
    const end = hostEndOf(spec);
    if (!mayTransfer(ring, spec.host, end)) continue;
    writer.after(ring, lastConflict(ring, spec.host, end, isDownload));
  }
}

/** Returns the position to wait for. If nothing conflicts, that position is already done. */
function lastConflict(ring: number, start: number, end: number, isDownload: boolean): number {
  let position = heap.words[lastTransferWordOf(ring)];
  for (let seen = 0; seen < MOST_EXAMINED && isPending(ring, position); seen++) {
    const command = wordAt(ring, position - Transfer.Words);
    const host = fieldOf(command, Transfer.Host);
    const lastRow = host + (fieldOf(command, Transfer.Rows) - 1) * fieldOf(command, Transfer.Pitch);
    const overlaps = host < end && start < lastRow + fieldOf(command, Transfer.Bytes);
    const downloads = (heap.words[command + Command.Head] & OPCODE_MASK) === Opcode.Download;
    if (overlaps && (isDownload || downloads)) break;
    position = heap.words[command + Transfer.Previous];
  }
  return position;
}
