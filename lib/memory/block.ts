// A block is a piece of device memory. It remembers the commands that last used it, even while it
// is in the pool, so that its next user can wait for them.
import { isPending } from '../commands/ring.js';
import type { CommandWriter } from '../commands/writer.js';
import { Mark } from '../native/layouts/block.js';
import { heap } from '../shared/heap.js';
import { BlockField, Kind, UseField } from '../shared/record-layouts.js';
import type { Store } from '../shared/store.js';
import { IS_CHECKING } from '../tools/requests.js';
import type { HostView } from './host-view.js';
import { bytesOfClass } from './size-classes.js';

const BLOCK_ALIGNMENT = 256;

/** A new allocation is cleared by the first command that uses it. This says what is left to do. */
export const enum Contents {
  Ready,
  /** The block may keep its last user's bytes, but its poison must be cleared. */
  Arbitrary,
  ToBeZeroed,
}

/** The size class of a block that stands for a module's variable. The module owns that memory. */
export const NOT_POOLED = -1;

export const addressOfBlock = (block: number): number =>
  heap.doubles[(block + BlockField.Address) >> 1];
export const sizeClassOfBlock = (block: number): number => heap.words[block + BlockField.SizeClass];
export const poisonWordOf = (block: number): number => block + BlockField.Poison;
export const blockOfPoisonWord = (poisonWord: number): number => poisonWord - BlockField.Poison;
export const usersOf = (block: number): number => heap.words[block + BlockField.Users];
export const marksOf = (block: number): number => heap.words[block + BlockField.Marks];
export const isDivided = (block: number): boolean => (marksOf(block) & Mark.Divided) !== 0;
export const contentsOf = (block: number): Contents => heap.words[block + BlockField.Contents];

/** After this much padding in a block, a view is as aligned on the device as in its buffer. */
export const paddingOf = (host: HostView): number => host.byteOffset & (BLOCK_ALIGNMENT - 1);

/**
 * Returns the address at which `bytes` start in a block from the pool. Under OFFLOAD_CHECK they are
 * moved to its end, where the CPU device has a page that faults on an overrun.
 */
export function placeIn(block: number, bytes: number): number {
  if (!IS_CHECKING) return addressOfBlock(block);
  const spare = bytesOfClass(sizeClassOfBlock(block)) - bytes;
  return addressOfBlock(block) + spare - (spare % BLOCK_ALIGNMENT);
}

/** The usual case, in which a command on `ring` has no other queue to look at. */
function isOnlyUsedOn(block: number, ring: number): boolean {
  const { words } = heap;
  const user = words[block + BlockField.LastUse + UseField.Ring];
  return (
    words[block + BlockField.LastCopy + UseField.Ring] === ring &&
    (user === 0 || user === ring) &&
    words[block + BlockField.LastUse + UseField.Next] === 0
  );
}

function isBusyElsewhere(use: number, ring: number): boolean {
  const other = heap.words[use + UseField.Ring];
  return other !== 0 && other !== ring && isPending(other, heap.words[use + UseField.Position]);
}

/** Whether a command on `ring` could overwrite the block without waiting for another queue. */
export function isFreeFor(block: number, ring: number): boolean {
  if (isOnlyUsedOn(block, ring)) return true;
  for (let use = block + BlockField.LastUse; use !== 0; use = heap.words[use + UseField.Next]) {
    if (isBusyElsewhere(use, ring)) return false;
  }
  return !isBusyElsewhere(block + BlockField.LastCopy, ring);
}

/** Lists the unfinished commands on a block, as pairs of a ring and a position. */
export function pendingUsesOf(block: number): number[] {
  const uses = [block + BlockField.LastCopy];
  for (let use = block + BlockField.LastUse; use !== 0; use = heap.words[use + UseField.Next])
    uses.push(use);
  return uses
    .filter((use) => isBusyElsewhere(use, 0))
    .flatMap((use) => [heap.words[use + UseField.Ring], heap.words[use + UseField.Position]]);
}

function waitFor(writer: CommandWriter, use: number): void {
  writer.after(heap.words[use + UseField.Ring], heap.words[use + UseField.Position]);
}

export function waitForLastCopy(writer: CommandWriter, block: number): void {
  waitFor(writer, block + BlockField.LastCopy);
}

export function waitForAllUses(writer: CommandWriter, block: number): void {
  if (isOnlyUsedOn(block, writer.ring)) return;
  waitFor(writer, block + BlockField.LastCopy);
  for (let use = block + BlockField.LastUse; use !== 0; use = heap.words[use + UseField.Next]) {
    waitFor(writer, use);
  }
}

function setUse({ log }: Store, use: number, writer: CommandWriter): void {
  if (heap.words[use + UseField.Ring] !== writer.ring) log.set(use + UseField.Ring, writer.ring);
  log.set(use + UseField.Position, writer.position);
}

/** Records that the command just encoded has the block to itself, so all later ones wait for it. */
export function markCopy(store: Store, writer: CommandWriter, block: number): void {
  setUse(store, block + BlockField.LastCopy, writer);
  forgetUses(store, block);
}

/** Records that the command just encoded shares the block with other queues' commands. */
export function markUse(store: Store, writer: CommandWriter, block: number): void {
  const latest = block + BlockField.LastUse;
  let reusable = 0;
  for (let use = latest; use !== 0; use = heap.words[use + UseField.Next]) {
    if (heap.words[use + UseField.Ring] === writer.ring) {
      reusable = use;
      break;
    }
    if (reusable === 0 && !isBusyElsewhere(use, writer.ring)) reusable = use;
  }
  if (reusable === 0) {
    reusable = store.records.create(Kind.Use);
    heap.words[reusable + UseField.Next] = heap.words[latest + UseField.Next];
    store.log.set(latest + UseField.Next, reusable);
  }
  setUse(store, reusable, writer);
}

export function forgetUses({ log, records }: Store, block: number): void {
  const { words } = heap;
  const latest = block + BlockField.LastUse;
  if (words[latest + UseField.Ring] !== 0) log.set(latest + UseField.Ring, 0);
  if (words[latest + UseField.Next] === 0) return;
  for (let use = words[latest + UseField.Next]; use !== 0; use = words[use + UseField.Next]) {
    records.destroy(use);
  }
  log.set(latest + UseField.Next, 0);
}
