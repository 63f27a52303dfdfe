// One lock, and the process-wide records that it guards. Whoever takes the lock first finishes or
// undoes what a dead owner left, and releases what dead threads still had.
//
// Lock order: the module registry, then a device (or two, the lower handle first), then a pinned
// table.
import { nativeThreads } from '../native/threads.js';
import { heap, namedWords, refreshHeap, threadDeaths } from './heap.js';
import { KeptObjects } from './kept-objects.js';
import { holdsLock, lock, unlock } from './mutex.js';
import { HolderField, Kind, ThreadField } from './record-layouts.js';
import { ownerOf, Records, RECORDS_HEADER_WORDS } from './records.js';
import { nodeThreadId, thisThread } from './thread.js';
import { UNDO_LOG_WORDS, UndoLog } from './undo-log.js';

const enum Header {
  Lock,
  Generation,
  DeathsSeen,
  Log,
}
const RECORDS = Header.Log + UNDO_LOG_WORDS;
const FIRST_THREAD = RECORDS + RECORDS_HEADER_WORDS;
/** Tables claim the words from here on. It is even, so that they can hold doubles. */
const FIELDS = (FIRST_THREAD + 2) & ~1;
const STORE_WORDS = 1024;

/** An older thread has a lower number. */
export const ageOf = (threadRecord: number): number => heap.words[threadRecord + ThreadField.Age];

export function lockWordOf(storeName: string): number {
  return namedWords(storeName, STORE_WORDS) + Header.Lock;
}

/** Waits until the thread that now holds that store's lock, if any, has let it go. */
export function waitForLockHolder(storeName: string): void {
  const word = lockWordOf(storeName);
  lock(word);
  unlock(word);
}

export class Store {
  readonly log: UndoLog;
  readonly records: Records;
  readonly kept = new KeptObjects();
  /** This thread's record in the store. It is valid only under the lock. */
  threadRecord = 0;
  readonly #header: number;
  readonly #releasers = new Map<Kind, (record: number) => void>();
  readonly #afterDeaths: (() => void)[] = [];
  #joinedGeneration = -1;
  #fieldsUsed = FIELDS;

  constructor(name: string) {
    this.#header = namedWords(name, STORE_WORDS);
    this.log = new UndoLog(this.#header + Header.Log);
    this.records = new Records(this.#header + RECORDS, this.log);
    this.onOwnerEnded(Kind.DroppedHolder, (record) => {
      this.records.destroy(record);
    });
  }

  /** Reserves words for a table's own fields. Every thread must ask in the same order. */
  claimFields(count: number): number {
    const fields = this.#header + this.#fieldsUsed;
    this.#fieldsUsed += count + (count & 1);
    if (this.#fieldsUsed > STORE_WORDS) throw new RangeError('A store is full. Raise STORE_WORDS.');
    return fields;
  }

  /** Says how to release a dead thread's records of one kind: destroy each, or change its owner. */
  onOwnerEnded(kind: Kind, release: (record: number) => void): void {
    this.#releasers.set(kind, release);
  }

  /** `finish` runs after any thread's death, to do what that thread had left for after a commit. */
  afterDeaths(finish: () => void): void {
    this.#afterDeaths.push(finish);
  }

  /** Call it inside the `try` whose `finally` unlocks. */
  lock(): void {
    this.lockUnopened();
    this.open();
  }

  /** The first half of `lock`, for a caller that may `clear` the store before it calls `open`. */
  lockUnopened(): void {
    lock(this.#header + Header.Lock);
    refreshHeap();
    if (!this.log.isClean) this.log.rollBack();
  }

  /** The second half of `lock`. It commits its own changes, before the caller makes any. */
  open(): void {
    if (this.#joinedGeneration !== this.generation) this.#join();
    if (heap.words[this.#header + Header.DeathsSeen] !== threadDeaths()) this.#releaseDeadThreads();
    if (heap.words[this.threadRecord + ThreadField.FirstDroppedHolder] !== 0) this.#forgetDropped();
  }

  /** Undoes whatever was not committed. Does nothing if this thread does not hold the lock. */
  unlock(): void {
    if (!holdsLock(this.#header + Header.Lock)) return;
    try {
      if (!this.log.isClean) this.log.rollBack();
      this.records.settle();
      this.kept.settle(this.threadRecord);
    } finally {
      // After a stack overflow there may be no room to roll back. The next owner then does.
      unlock(this.#header + Header.Lock);
    }
  }

  /** Runs `body` under the lock, and commits unless it throws. */
  transact<T>(body: () => T): T {
    try {
      this.lock();
      const result = body();
      this.commit();
      return result;
    } finally {
      this.unlock();
    }
  }

  commit(): void {
    this.log.commit();
    this.records.settle();
  }

  /** A device's store is cleared for each epoch, and this says which epoch its records are from. */
  get generation(): number {
    return heap.words[this.#header + Header.Generation];
  }

  /** Forgets every record and field. If it is cut short, the generation has not changed. */
  clear(generation: number): void {
    heap.words.fill(0, this.#header + FIRST_THREAD, this.#header + STORE_WORDS);
    this.records.destroyAll();
    heap.words[this.#header + Header.Generation] = generation;
  }

  /** Destroys a holder. Another thread's waits on a list, since only it can let go of its object. */
  dropHolder(record: number): void {
    const owner = ownerOf(record);
    if (owner === this.threadRecord) {
      this.records.destroy(record);
      this.kept.noteDestroyed(record);
      return;
    }
    this.records.change(record, Kind.DroppedHolder);
    this.log.set(record + HolderField.Next, heap.words[owner + ThreadField.FirstDroppedHolder]);
    this.log.set(owner + ThreadField.FirstDroppedHolder, record);
  }

  #join(): void {
    this.kept.clear();
    const threadRecord = this.records.create(Kind.Thread);
    heap.words[threadRecord + ThreadField.Id] = thisThread;
    heap.words[threadRecord + ThreadField.Age] = nodeThreadId;
    heap.words[threadRecord + ThreadField.Next] = heap.words[this.#header + FIRST_THREAD];
    this.log.set(this.#header + FIRST_THREAD, threadRecord);
    this.commit();
    this.threadRecord = threadRecord;
    this.#joinedGeneration = this.generation;
  }

  #forgetDropped(): void {
    const head = this.threadRecord + ThreadField.FirstDroppedHolder;
    for (let record = heap.words[head]; record !== 0; record = heap.words[head]) {
      this.log.set(head, heap.words[record + HolderField.Next]);
      this.dropHolder(record);
      this.commit();
    }
  }

  #releaseDeadThreads(): void {
    const deaths = threadDeaths();
    let link = this.#header + FIRST_THREAD;
    for (let threadRecord = heap.words[link]; threadRecord !== 0; threadRecord = heap.words[link]) {
      if (nativeThreads.isThreadAlive(heap.words[threadRecord + ThreadField.Id])) {
        link = threadRecord + ThreadField.Next;
        continue;
      }
      this.#releaseRecordsOf(threadRecord);
      this.log.set(link, heap.words[threadRecord + ThreadField.Next]);
      this.records.destroy(threadRecord);
      this.commit();
    }
    for (const finish of this.#afterDeaths) finish();
    heap.words[this.#header + Header.DeathsSeen] = deaths;
  }

  #releaseRecordsOf(threadRecord: number): void {
    const release = (record: number, kind: Kind): void => {
      if (ownerOf(record) !== threadRecord) return;
      this.#releasers.get(kind)?.(record);
      this.commit();
    };
    this.records.forEach(release);
    // Releasing its holders has put them on its list of dropped ones.
    this.records.forEach(release);
  }
}
