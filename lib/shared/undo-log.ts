// Makes a group of writes to the heap all or nothing, even if their thread dies among them.
import { nativeThreads } from '../native/threads.js';
import { allocateWords, heap } from './heap.js';

const enum Field {
  Length,
  Start,
  Capacity,
  /** While these are set, the log counts as committed once that word has that value. */
  CommitWord,
  CommitValue,
  Words,
}

export const UNDO_LOG_WORDS: number = Field.Words;
const FIRST_CAPACITY = 1024;

/** Only the owner of the lock that guards the data may use its log. */
export class UndoLog {
  readonly #header: number;

  constructor(header: number) {
    this.#header = header;
  }

  /** Call it before changing the word at `index`. */
  remember(index: number): void {
    this.set(index, heap.words[index]);
  }

  set(index: number, value: number): void {
    const header = this.#header;
    const length = heap.words[header + Field.Length];
    if (length === heap.words[header + Field.Capacity]) this.#grow();
    const { words } = heap;
    const entry = words[header + Field.Start] + length;
    words[entry] = index;
    words[entry + 1] = words[index];
    words[header + Field.Length] = length + 2;
    words[index] = value;
  }

  addToDouble(index: number, amount: number): void {
    this.remember(index);
    this.remember(index + 1);
    heap.doubles[index >> 1] += amount;
  }

  commit(): void {
    heap.words[this.#header + Field.Length] = 0;
  }

  /** Stores a value that other threads may act on at once. That store is also the commit. */
  commitByStoring(index: number, value: number): void {
    this.#expectStore(index, value);
    Atomics.store(heap.words, index, value);
    this.#forget();
  }

  /** Does `commitByStoring` for two logs. The addon makes both stores, so no death can part them. */
  commitWith(
    index: number,
    value: number,
    other: UndoLog,
    otherIndex: number,
    otherValue: number,
  ): void {
    this.#expectStore(index, value);
    other.#expectStore(otherIndex, otherValue);
    nativeThreads.storeBoth(index, value, otherIndex, otherValue);
    this.#forget();
    other.#forget();
  }

  get isClean(): boolean {
    return (
      (heap.words[this.#header + Field.Length] | heap.words[this.#header + Field.CommitWord]) === 0
    );
  }

  /** Undoes whatever was not committed. If its thread dies midway, the next can run it again. */
  rollBack(): void {
    const header = this.#header;
    const commitWord = heap.words[header + Field.CommitWord];
    if (commitWord === 0 || heap.words[commitWord] !== heap.words[header + Field.CommitValue]) {
      const start = heap.words[header + Field.Start];
      for (let entry = start + heap.words[header + Field.Length] - 2; entry >= start; entry -= 2) {
        heap.words[heap.words[entry]] = heap.words[entry + 1];
      }
    }
    this.#forget();
  }

  #expectStore(index: number, value: number): void {
    heap.words[this.#header + Field.CommitValue] = value;
    heap.words[this.#header + Field.CommitWord] = index;
  }

  #forget(): void {
    heap.words[this.#header + Field.Length] = 0;
    heap.words[this.#header + Field.CommitWord] = 0;
  }

  #grow(): void {
    const header = this.#header;
    const length = heap.words[header + Field.Length];
    const capacity = Math.max(2 * length, FIRST_CAPACITY);
    const start = allocateWords(capacity);
    const old = heap.words[header + Field.Start];
    heap.words.copyWithin(start, old, old + length);
    heap.words[header + Field.Start] = start;
    heap.words[header + Field.Capacity] = capacity;
  }
}
