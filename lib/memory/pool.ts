// The pool holds a device's unused blocks, by size class. Everything here runs under the device's
// lock.
import type { DeviceState } from '../commands/device-state.js';
import { nativeCheck } from '../native/check.js';
import { Mark } from '../native/layouts/block.js';
import { DeviceHeader } from '../native/layouts/device.js';
import { nativeMemory } from '../native/memory.js';
import { heap } from '../shared/heap.js';
import { BlockField, Kind } from '../shared/record-layouts.js';
import { isLive, serialOf } from '../shared/records.js';
import type { Store } from '../shared/store.js';
import {
  addressOfBlock,
  Contents,
  contentsOf,
  forgetUses,
  isFreeFor,
  marksOf,
  NOT_POOLED,
  pendingUsesOf,
  sizeClassOfBlock,
  usersOf,
} from './block.js';
import { RetiredList } from './retired.js';
import { bytesOfClass, SIZE_CLASSES, sizeClassOf } from './size-classes.js';

/**
 * A block that another queue still uses would tie the two queues together, so the pool grows
 * instead, until this many of a size are busy.
 */
const MOST_BUSY = 64;
const MOST_BUSY_IF_LARGE = 4;
const FIRST_LARGE_CLASS = sizeClassOf(16 * 2 ** 20);

/**
 * A request may take a pooled block of up to twice its size. Together, such blocks leave at most
 * this share of the device unused, so a program that fills the device loses little.
 */
const MOST_SURPLUS_SHARE = 1 / 32;

/**
 * The blocks taken from the driver add up to at most this many times the peak use. Past that, the
 * pool shrinks to one multiple less, so that the next few misses need not search it again.
 */
const MOST_HELD_PER_USED = 4;

/** A record that waits, outside the lock, for the driver to fill in its address. */
export interface PendingBlock {
  readonly block: number;
  readonly serial: number;
  readonly blockBytes: number;
}

export class Pool {
  /** Whether the checker must hear of each block that is taken or released. */
  readonly isChecked: boolean;
  readonly #device: number;
  readonly #store: Store;
  readonly #heldBytes: number;
  readonly #pooledBytes: number;
  readonly #mostUsedBytes: number;
  readonly #surplusBytes: number;
  readonly #mostSurplusBytes: number;
  readonly #firstOfClass: number;
  readonly #retired: RetiredList;

  constructor({ store, handle }: DeviceState, totalMemory: number) {
    this.isChecked = nativeCheck.isDeviceChecked(handle);
    this.#device = handle;
    this.#store = store;
    this.#heldBytes = store.claimFields(2);
    this.#pooledBytes = store.claimFields(2);
    this.#mostUsedBytes = store.claimFields(2);
    this.#surplusBytes = store.claimFields(2);
    this.#mostSurplusBytes = totalMemory * MOST_SURPLUS_SHARE;
    this.#firstOfClass = store.claimFields(SIZE_CLASSES);
    this.#retired = new RetiredList(store, {
      nextField: BlockField.Next,
      stageField: BlockField.Stage,
      release: (block) => {
        const uses = pendingUsesOf(block);
        const sizeClass = sizeClassOfBlock(block);
        const bytes = sizeClass === NOT_POOLED ? 0 : bytesOfClass(sizeClass);
        nativeMemory.releaseBlock(
          handle,
          addressOfBlock(block),
          bytes,
          uses,
          block + BlockField.Stage,
        );
      },
      destroy: (block) => {
        forgetUses(store, block);
        store.records.destroy(block);
      },
    });
    store.onOwnerEnded(Kind.PendingBlock, (block) => {
      this.#receive(block);
    });
  }

  get pooledBytes(): number {
    return heap.doubles[this.#pooledBytes >> 1];
  }

  get liveBytes(): number {
    return heap.doubles[this.#heldBytes >> 1] - this.pooledBytes;
  }

  /** Takes a block whose first command will be on `ring`. Returns zero if the pool has none. */
  take(bytes: number, ring: number): number {
    const sizeClass = sizeClassOf(bytes);
    const link =
      sizeClass < SIZE_CLASSES
        ? this.#choose(sizeClass, ring) || this.#chooseLarger(sizeClass, ring)
        : 0;
    if (link === 0) return 0;
    const { log } = this.#store;
    const block = heap.words[link];
    log.set(link, heap.words[block + BlockField.Next]);
    log.set(block + BlockField.AskedClass, sizeClass);
    log.addToDouble(this.#pooledBytes, -bytesOfClass(sizeClassOfBlock(block)));
    this.#countSurplus(block, 1);
    this.#noteUse(this.liveBytes - heap.doubles[this.#surplusBytes >> 1]);
    this.setContents(block, Contents.Ready);
    if (marksOf(block) !== 0 && isFreeFor(block, 0)) log.set(block + BlockField.Marks, 0);
    if (this.isChecked) this.#renew(block);
    return block;
  }

  /** Makes a block that stands for a module's variable, so that commands on it are ordered too. */
  standInForVariable(): number {
    const block = this.#store.records.create(Kind.Block);
    heap.words[block + BlockField.SizeClass] = NOT_POOLED;
    heap.words[block + BlockField.Users] = 1;
    heap.words[block + BlockField.Marks] = Mark.Shared;
    return block;
  }

  setContents(block: number, contents: Contents): void {
    if (contentsOf(block) !== contents) this.#store.log.set(block + BlockField.Contents, contents);
  }

  mark(block: number, mark: Mark): void {
    if ((marksOf(block) & mark) !== 0) return;
    this.#store.log.set(block + BlockField.Marks, marksOf(block) | mark);
    if (mark === Mark.Exposed) this.#countExposed(1);
  }

  share(block: number, isInPart: boolean): void {
    if (isInPart) this.mark(block, Mark.Divided);
    this.#store.log.set(block + BlockField.Users, usersOf(block) + 1);
  }

  /** The last user returns the block to the pool at once, though commands on it may be pending. */
  release(block: number): void {
    if (usersOf(block) > 1) this.#store.log.set(block + BlockField.Users, usersOf(block) - 1);
    else if (sizeClassOfBlock(block) === NOT_POOLED) {
      this.#clearMarks(block);
      this.#retired.add(block);
    } else {
      this.#countSurplus(block, -1);
      this.#put(block);
      if (this.isChecked) nativeCheck.setFreed(addressOfBlock(block), true);
    }
  }

  /**
   * Hands every pooled block back to the driver, each after its last use. It commits, and returns a
   * function that waits until they are gone.
   */
  empty(): () => void {
    for (let sizeClass = 0; sizeClass < SIZE_CLASSES; sizeClass++) {
      const first = this.#firstOfClass + sizeClass;
      while (heap.words[first] !== 0) this.#retire(first);
    }
    return this.#retired.sweepAndWatch();
  }

  /** Gives blocks back if getting these sizes would make the pool too large. It commits. */
  shrinkFor(sizes: readonly number[], ring: number): void {
    const coming = sizes.reduce((sum, bytes) => sum + bytesOfClass(sizeClassOf(bytes)), 0);
    const live = this.liveBytes - heap.doubles[this.#surplusBytes >> 1];
    const isOver = (times: number): boolean =>
      heap.doubles[this.#heldBytes >> 1] + coming >
      times * Math.max(heap.doubles[this.#mostUsedBytes >> 1], live + coming);
    if (!isOver(MOST_HELD_PER_USED)) return;

    // A block that another queue is still working on is in use, though it is in the pool.
    let busy = 0;
    for (let sizeClass = 0; sizeClass < SIZE_CLASSES; sizeClass++) {
      for (
        let block = heap.words[this.#firstOfClass + sizeClass];
        block !== 0;
        block = heap.words[block + BlockField.Next]
      ) {
        if (!isFreeFor(block, ring)) busy += bytesOfClass(sizeClass);
      }
    }
    this.#noteUse(live + busy);
    // Largest first: blocks of nearly one size pile up there, and any one of them serves the others.
    for (let sizeClass = SIZE_CLASSES - 1; sizeClass >= 0; sizeClass--) {
      let link = this.#firstOfClass + sizeClass;
      while (heap.words[link] !== 0 && isOver(MOST_HELD_PER_USED - 1)) {
        if (isFreeFor(heap.words[link], ring)) this.#retire(link);
        else link = heap.words[link] + BlockField.Next;
      }
    }
  }

  /** Commits the transaction, and passes the retired blocks to the driver. */
  sweep(): void {
    this.#retired.sweep();
  }

  /** Makes the record first, so that nothing leaks if this thread dies in the driver. */
  expect(bytes: number): PendingBlock {
    const block = this.#store.records.create(Kind.PendingBlock, this.#store.threadRecord);
    heap.words[block + BlockField.SizeClass] = sizeClassOf(bytes);
    heap.words[block + BlockField.Users] = 1;
    return { block, serial: serialOf(block), blockBytes: bytesOfClass(sizeClassOf(bytes)) };
  }

  /** Pools the block if the driver gave one. */
  receive({ block, serial }: PendingBlock): void {
    if (isLive(block, serial)) this.#receive(block);
  }

  /** A rollback leaves the new address, which suits a pooled block as well as the old one did. */
  #renew(block: number): void {
    const bytes = bytesOfClass(sizeClassOfBlock(block));
    nativeCheck.renewBlock(this.#device, bytes, block + BlockField.Address);
  }

  /** Takes the block at a link out of the pool, to go back to the driver. It commits. */
  #retire(link: number): void {
    const { log } = this.#store;
    const block = heap.words[link];
    const bytes = bytesOfClass(sizeClassOfBlock(block));
    log.set(link, heap.words[block + BlockField.Next]);
    log.addToDouble(this.#pooledBytes, -bytes);
    log.addToDouble(this.#heldBytes, -bytes);
    this.#retired.add(block);
    this.#store.commit();
  }

  /**
   * Records the peak use. A rollback leaves it, since the call will need that much when it retries.
   */
  #noteUse(bytes: number): void {
    if (bytes > heap.doubles[this.#mostUsedBytes >> 1])
      heap.doubles[this.#mostUsedBytes >> 1] = bytes;
  }

  #receive(block: number): void {
    const { log, records } = this.#store;
    if (addressOfBlock(block) === 0) {
      records.destroy(block);
      return;
    }
    records.change(block, Kind.Block, 0);
    log.addToDouble(this.#heldBytes, bytesOfClass(sizeClassOfBlock(block)));
    this.#put(block);
  }

  #put(block: number): void {
    const { log } = this.#store;
    const sizeClass = sizeClassOfBlock(block);
    if (marksOf(block) & ~Mark.Shared) this.#clearMarks(block);
    log.set(block + BlockField.Next, heap.words[this.#firstOfClass + sizeClass]);
    log.set(this.#firstOfClass + sizeClass, block);
    log.addToDouble(this.#pooledBytes, bytesOfClass(sizeClass));
  }

  /** Shared stays, since another thread's pending command may still need the block's contents. */
  #clearMarks(block: number): void {
    if (marksOf(block) & Mark.Exposed) this.#countExposed(-1);
    this.#store.log.set(block + BlockField.Marks, marksOf(block) & Mark.Shared);
  }

  #countExposed(change: number): void {
    const count = this.#device + DeviceHeader.ExposedBlocks;
    this.#store.log.set(count, heap.words[count] + change);
  }

  /** Returns the index of the word that points at the block to take, or zero. */
  #choose(sizeClass: number, ring: number): number {
    let busyLeft = sizeClass < FIRST_LARGE_CLASS ? MOST_BUSY : MOST_BUSY_IF_LARGE;
    let link = this.#firstOfClass + sizeClass;
    for (let block = heap.words[link]; block !== 0; block = heap.words[link]) {
      if (isFreeFor(block, ring) || --busyLeft === 0) return link;
      link = block + BlockField.Next;
    }
    return 0;
  }

  /** As `#choose`, for the smallest larger block that no other queue is using. */
  #chooseLarger(sizeClass: number, ring: number): number {
    const bytes = bytesOfClass(sizeClass);
    const mostBytes =
      bytes + Math.min(bytes, this.#mostSurplusBytes - heap.doubles[this.#surplusBytes >> 1]);
    for (
      let larger = sizeClass + 1;
      larger < SIZE_CLASSES && bytesOfClass(larger) <= mostBytes;
      larger++
    ) {
      const link = this.#choose(larger, ring);
      if (link !== 0 && isFreeFor(heap.words[link], ring)) return link;
    }
    return 0;
  }

  #countSurplus(block: number, sign: number): void {
    const has = sizeClassOfBlock(block);
    const asked = heap.words[block + BlockField.AskedClass];
    if (has === asked) return;
    this.#store.log.addToDouble(
      this.#surplusBytes,
      sign * (bytesOfClass(has) - bytesOfClass(asked)),
    );
  }
}
