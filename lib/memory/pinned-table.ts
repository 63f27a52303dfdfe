// The host memory that one backend has pinned or allocated, for the whole process. The tree is
// private, and every way to it takes the lock.
import { OffloadError } from '../base/errors.js';
import { Flag } from '../native/layouts/commands.js';
import { Stage } from '../native/layouts/stage.js';
import { nativeMemory } from '../native/memory.js';
import { nativeThreads } from '../native/threads.js';
import { heap, namedWords } from '../shared/heap.js';
import { Count, Holders, isHeld } from '../shared/holders.js';
import {
  compare,
  contains,
  endOf,
  type Range,
  rangeOf,
  RangeTree,
  setRange,
  startOf,
  startWordOf,
} from '../shared/range-tree.js';
import { HostRangeField, Kind } from '../shared/record-layouts.js';
import { isKind } from '../shared/records.js';
import { Store } from '../shared/store.js';
import { nodeThreadId } from '../shared/thread.js';
import { describeRange, SHARED_SPACE } from './host-view.js';
import { RetiredList } from './retired.js';

export const enum Origin {
  UserMemory,
  Pinned,
  Managed,
}

const stageOf = (record: number): Stage => Atomics.load(heap.words, record + HostRangeField.Stage);
const isManaged = (record: number): boolean =>
  heap.words[record + HostRangeField.Origin] === Origin.Managed;

/** Drivers know memory by its address alone. */
const placeOf = ({ start, end }: Range): Range => ({ space: SHARED_SPACE, start, end });

const tables = new Map<string, PinnedTable>();

export class PinnedTable {
  readonly #store: Store;
  readonly #tree: RangeTree;
  readonly #holders: Holders;
  readonly #retired: RetiredList;
  readonly #pinnedBytes: number;
  /**
   * This word is set for good before the table gets its first range. Until then, copies skip the
   * table.
   */
  readonly #everUsed: number;

  static of(kind: string): PinnedTable {
    let table = tables.get(kind);
    if (table === undefined) tables.set(kind, (table = new PinnedTable(kind)));
    return table;
  }

  private constructor(kind: string) {
    const store = (this.#store = new Store(`pinned ${kind}`));
    this.#tree = new RangeTree(store, Kind.HostRange);
    this.#pinnedBytes = store.claimFields(2);
    this.#everUsed = namedWords(`pinned ${kind} used`, 1);
    this.#holders = new Holders(store, (record) => {
      if (!isHeld(record)) this.#release(record);
    });
    this.#retired = new RetiredList(store, {
      nextField: HostRangeField.NextRetired,
      stageField: HostRangeField.Stage,
      release: (record) => {
        const device = heap.words[record + HostRangeField.Device];
        nativeMemory.releaseHost(device, startOf(record), record + HostRangeField.Stage);
      },
      destroy: (record) => {
        store.records.destroy(record);
      },
    });
  }

  get wasEverUsed(): boolean {
    return heap.words[this.#everUsed] !== 0;
  }

  releaseDeadThreads(): void {
    this.#store.transact(() => undefined);
  }

  pinnedBytes(): number {
    return this.#store.transact(() => {
      this.#retired.sweep();
      return heap.doubles[this.#pinnedBytes >> 1];
    });
  }

  isPinned(range: Range): boolean {
    return this.#store.transact(() => this.#covering(range) !== 0);
  }

  /**
   * Returns the flags that tell a copy whether its host bytes are pinned. The lock stays held until
   * `endCopies`, after the copy is published, so that no thread can unpin them in between.
   */
  flagsForCopy(start: number, end: number, isFirstCopy: boolean): Flag {
    if (isFirstCopy) this.#store.lock();
    const record = this.#covering({ space: SHARED_SPACE, start, end });
    if (record === 0) return Flag.None;
    const isWorkers =
      nodeThreadId !== 0 && heap.words[record + HostRangeField.Origin] === Origin.UserMemory;
    return isWorkers ? Flag.Pinned | Flag.WorkerOwned : Flag.Pinned;
  }

  endCopies(): void {
    this.#store.unlock();
  }

  /** `owner` stays alive while this thread has the range pinned. */
  pin(device: number, range: Range, owner: object): void {
    const place = placeOf(range);
    heap.words[this.#everUsed] = 1;
    const created = this.#whenSettled(place, (found) => {
      const record = found === 0 ? this.#tree.add(place) : found;
      this.#holders.add(record, Count.Dynamic, owner);
      if (found !== 0) return 0;
      heap.words[record + HostRangeField.Device] = device;
      this.#countBytes(record, 1);
      return record;
    });
    if (created === 0) return;
    this.#acquire(created, () => {
      nativeMemory.pinHost(
        device,
        place.start,
        place.end - place.start,
        created + HostRangeField.Stage,
      );
    });
  }

  /** Returns the device whose driver now unpins it, or zero if it stays pinned. */
  unpin(range: Range): number {
    return this.#whenSettled(placeOf(range), (record) => {
      if (record === 0 || !this.#holders.releaseDynamic(record)) {
        throw new OffloadError(
          'ERR_NOT_PRESENT',
          `The ${describeRange(range, undefined)} have no pin to undo. ` +
            'Call unpin once for each pin, and free for memory from allocatePinned.',
        );
      }
      if (isHeld(record)) return 0;
      const device = heap.words[record + HostRangeField.Device];
      this.#release(record);
      return device;
    });
  }

  /**
   * Allocates from the driver. The record returned belongs to this thread until it calls `free` or
   * ends.
   */
  allocate(device: number, origin: Origin, bytes: number, zero: boolean): number {
    heap.words[this.#everUsed] = 1;
    const record = this.#store.transact(() => {
      const created = this.#store.records.create(Kind.UnlistedHostRange);
      heap.words[created + HostRangeField.Origin] = origin;
      heap.words[created + HostRangeField.Device] = device;
      this.#holders.add(created, Count.Permanent, undefined);
      return created;
    });
    this.#acquire(record, () => {
      const [address, stage] = [startWordOf(record), record + HostRangeField.Stage];
      nativeMemory.allocateHost(device, origin === Origin.Managed, bytes, zero, address, stage);
    });
    this.#store.transact(() => {
      const start = startOf(record);
      setRange(record, { space: SHARED_SPACE, start, end: start + bytes });
      this.#evictOverlaps(rangeOf(record));
      this.#tree.adopt(record);
      this.#countBytes(record, 1);
    });
    return record;
  }

  free(record: number): void {
    this.#store.transact(() => {
      this.#release(record);
    });
  }

  /** The pinned record that holds all of the range, or zero. */
  #covering(range: Range): number {
    if (this.#tree.size === 0) return 0;
    const record = this.#tree.find(placeOf(range));
    const covers =
      record !== 0 &&
      contains(record, range) &&
      stageOf(record) === Stage.Held &&
      !isManaged(record);
    return covers ? record : 0;
  }

  /** Runs `body` on the record that holds the range, or zero, once no driver call is under way. */
  #whenSettled(place: Range, body: (record: number) => number): number {
    for (;;) {
      let unsettled = 0;
      const result = this.#store.transact(() => {
        const found = this.#tree.find(place);
        if (found !== 0 && stageOf(found) === Stage.Acquiring) unsettled = found;
        if (found === 0) unsettled = this.#stillReleasing(place);
        if (unsettled !== 0) return undefined;
        if (found !== 0 && !contains(found, place)) throw partialOverlap(place, found);
        return body(found);
      });
      if (result !== undefined) return result;
      const stage = stageOf(unsettled);
      if (stage === Stage.Acquiring || stage === Stage.Releasing) {
        nativeThreads.waitForChange(unsettled + HostRangeField.Stage, stage);
      }
    }
  }

  /** Returns a pin of the same bytes that the driver has yet to undo, or zero. */
  #stillReleasing(place: Range): number {
    const isPinOfPlace = (record: number): boolean =>
      heap.words[record + HostRangeField.Origin] === Origin.UserMemory &&
      compare(place, record) === 0;
    return this.#retired.sweep().find(isPinOfPlace) ?? 0;
  }

  /**
   * The driver has just given out these bytes. So any pin on them is left over from a buffer that
   * was transferred and freed.
   */
  #evictOverlaps(place: Range): void {
    for (let stale = this.#tree.find(place); stale !== 0; stale = this.#tree.find(place)) {
      this.#release(stale);
    }
  }

  /**
   * Makes a driver call for a record. The record comes first, so nothing leaks if this thread dies.
   */
  #acquire(record: number, driverCall: () => void): void {
    try {
      driverCall();
    } catch (error) {
      this.free(record);
      throw error;
    }
  }

  /** The record leaves the tree before the driver frees its memory and can reuse the address. */
  #release(record: number): void {
    this.#holders.removeAll(record);
    if (isKind(record, Kind.HostRange)) {
      this.#countBytes(record, -1);
      this.#tree.remove(record);
      this.#store.records.change(record, Kind.UnlistedHostRange);
    }
    if (stageOf(record) === Stage.Acquiring) this.#store.records.destroy(record);
    else this.#retired.add(record);
    this.#retired.sweep();
  }

  #countBytes(record: number, sign: number): void {
    if (isManaged(record)) return;
    this.#store.log.addToDouble(this.#pinnedBytes, sign * (endOf(record) - startOf(record)));
  }
}

function partialOverlap(place: Range, record: number): OffloadError {
  return new OffloadError(
    'ERR_PARTIAL_OVERLAP',
    `The ${describeRange(place, undefined)} lie partly in the pinned ` +
      `${describeRange(rangeOf(record), undefined)}. Pin one range that holds both.`,
  );
}
