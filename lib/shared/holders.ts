// Which threads hold a record, its subject, and how many times. Counting by thread lets the
// references of a thread that has ended be released.
import { OffloadError } from '../base/errors.js';
import { heap } from './heap.js';
import { HolderField, Kind, RangeField } from './record-layouts.js';
import { ownerOf } from './records.js';
import { ageOf, type Store } from './store.js';

/** The kinds of reference. Each is the field of a holder that counts them. */
export const enum Count {
  /** Any thread may release it. */
  Dynamic = HolderField.DynamicCount,
  /** Only its own thread releases it. */
  Hold = HolderField.HoldCount,
  Permanent = HolderField.PermanentCount,
}

const MOST_REFERENCES = 0x7fffffff;

export const firstHolderOf = (subject: number): number =>
  heap.words[subject + RangeField.FirstHolder];
export const isHeld = (subject: number): boolean => firstHolderOf(subject) !== 0;
const nextOf = (holder: number): number => heap.words[holder + HolderField.Next];

/** The sum of one count over all threads. */
export function totalOf(subject: number, count: Count): number {
  let total = 0;
  for (let holder = firstHolderOf(subject); holder !== 0; holder = nextOf(holder)) {
    total += heap.words[holder + count];
  }
  return total;
}

export class Holders<Kept = unknown> {
  readonly #store: Store;

  /** `onAbandoned` is called for each subject of a dead thread, after its references are released. */
  constructor(store: Store, onAbandoned: (subject: number) => void) {
    this.#store = store;
    store.onOwnerEnded(Kind.Holder, (holder) => {
      const subject = heap.words[holder + HolderField.Subject];
      this.#remove(subject, holder);
      onAbandoned(subject);
    });
  }

  /** The object that this thread passed to `add` when it first held the subject. */
  keptFor(subject: number): Kept | undefined {
    const holder = this.#own(subject);
    return holder === 0 ? undefined : (this.#store.kept.get(holder) as Kept);
  }

  /** `object` stays alive for as long as this thread holds the subject in any way. */
  add(subject: number, count: Count, object: Kept): void {
    const { log, records, kept, threadRecord } = this.#store;
    let holder = this.#own(subject);
    if (holder !== 0) {
      if (heap.words[holder + count] === MOST_REFERENCES) throw tooManyReferences();
      log.set(holder + count, heap.words[holder + count] + 1);
      return;
    }
    holder = records.create(Kind.Holder, threadRecord);
    heap.words[holder + HolderField.Next] = firstHolderOf(subject);
    heap.words[holder + HolderField.Subject] = subject;
    heap.words[holder + count] = 1;
    log.set(subject + RangeField.FirstHolder, holder);
    kept.keep(holder, object);
  }

  /** Takes one of this thread's references, if it has any. */
  releaseOwn(subject: number, count: Count): boolean {
    const holder = this.#own(subject);
    if (holder === 0 || heap.words[holder + count] === 0) return false;
    this.#lower(subject, holder, count, heap.words[holder + count] - 1);
    return true;
  }

  /** Takes a dynamic reference: this thread's own, else the oldest thread's. False if none is left. */
  releaseDynamic(subject: number): boolean {
    if (this.releaseOwn(subject, Count.Dynamic)) return true;
    let oldest = 0;
    for (let holder = firstHolderOf(subject); holder !== 0; holder = nextOf(holder)) {
      if (heap.words[holder + Count.Dynamic] === 0) continue;
      if (oldest === 0 || ageOf(ownerOf(holder)) < ageOf(ownerOf(oldest))) oldest = holder;
    }
    if (oldest === 0) return false;
    this.#lower(subject, oldest, Count.Dynamic, heap.words[oldest + Count.Dynamic] - 1);
    return true;
  }

  /** Takes every thread's references of one kind. */
  releaseAll(subject: number, count: Count): void {
    let holder = firstHolderOf(subject);
    while (holder !== 0) {
      const next = nextOf(holder);
      if (heap.words[holder + count] !== 0) this.#lower(subject, holder, count, 0);
      holder = next;
    }
  }

  /** Whether this thread has one dynamic reference, and there is no other of any kind. */
  hasLastReference(subject: number): boolean {
    const { words } = heap;
    const holder = firstHolderOf(subject);
    return (
      holder !== 0 &&
      words[holder + Count.Dynamic] === 1 &&
      (nextOf(holder) | words[holder + Count.Hold] | words[holder + Count.Permanent]) === 0 &&
      ownerOf(holder) === this.#store.threadRecord
    );
  }

  removeAll(subject: number): void {
    while (isHeld(subject)) this.#remove(subject, firstHolderOf(subject));
  }

  #own(subject: number): number {
    const { threadRecord } = this.#store;
    let holder = firstHolderOf(subject);
    while (holder !== 0 && ownerOf(holder) !== threadRecord) holder = nextOf(holder);
    return holder;
  }

  #lower(subject: number, holder: number, count: Count, value: number): void {
    const all =
      heap.words[holder + Count.Dynamic] +
      heap.words[holder + Count.Hold] +
      heap.words[holder + Count.Permanent];
    if (value === 0 && all === heap.words[holder + count]) this.#remove(subject, holder);
    else this.#store.log.set(holder + count, value);
  }

  #remove(subject: number, holder: number): void {
    let link = subject + RangeField.FirstHolder;
    while (heap.words[link] !== holder) link = heap.words[link] + HolderField.Next;
    this.#store.log.set(link, nextOf(holder));
    this.#store.dropHolder(holder);
  }
}

function tooManyReferences(): OffloadError {
  return new OffloadError(
    'ERR_INVALID_ARGUMENT',
    `One thread can hold ${MOST_REFERENCES} references to the same memory. Release some of them.`,
  );
}
