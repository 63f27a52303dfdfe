// The records of mappings that this thread has ended, kept for its next ones. A spare is out of the
// tree and has no block. It is still joined to its holder, which still counts one dynamic reference,
// so ending one mapping and making the next each write one word through the log.
import { firstHolderOf, subjectOf } from '../shared/holders.js';
import { Kind } from '../shared/record-layouts.js';
import { isKind, isSetAside, ownerOf } from '../shared/records.js';
import type { Store } from '../shared/store.js';

const MOST_SPARES = 64;

export class Spares {
  readonly #store: Store;
  /** No rollback or shutdown changes this list, so each entry is checked as it is taken. */
  readonly #holders: number[] = [];

  constructor(store: Store) {
    this.#store = store;
  }

  /** For a mapping whose only reference is this thread's. Returns false if there is no room. */
  put(mapping: number): boolean {
    if (this.#holders.length === MOST_SPARES) return false;
    const holder = firstHolderOf(mapping);
    this.#store.records.setAside(mapping);
    this.#store.kept.noteDestroyed(holder);
    this.#holders.push(holder);
    return true;
  }

  /** Returns a record for `records.reuse`, whose holder now keeps `anchor`. Zero if there is none. */
  take(anchor: object): number {
    const { records, kept, threadRecord } = this.#store;
    const holder = records.isSettled ? this.#holders.pop() : undefined;
    if (holder === undefined || !isKind(holder, Kind.Holder)) return 0;
    const mapping = subjectOf(holder);
    if (ownerOf(holder) !== threadRecord || !isSetAside(mapping)) return 0;
    kept.keep(holder, anchor);
    return mapping;
  }
}
