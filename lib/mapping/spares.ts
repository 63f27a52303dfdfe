// The records of mappings that this thread has ended, kept for its next ones. A spare is out of the
// tree and has no block. It is still joined to its holder, which still counts one dynamic reference,
// so ending one mapping and making the next each write one word through the log.
import { firstHolderOf } from '../shared/holders.js';
import { isSetAside, ownerOf } from '../shared/records.js';
import type { Store } from '../shared/store.js';

const MOST_SPARES = 64;

export class Spares {
  readonly #store: Store;
  /** No rollback or shutdown changes this list, so each entry is checked as it is taken. */
  readonly #mappings: number[] = [];

  constructor(store: Store) {
    this.#store = store;
  }

  /** For a mapping whose only reference is this thread's. Returns false if there is no room. */
  put(mapping: number): boolean {
    if (this.#mappings.length === MOST_SPARES) return false;
    this.#store.records.setAside(mapping);
    this.#store.kept.noteDestroyed(firstHolderOf(mapping));
    this.#mappings.push(mapping);
    return true;
  }

  /** Returns a record for `records.reuse`, whose holder now keeps `anchor`. Zero if there is none. */
  take(anchor: object): number {
    const { records, kept, threadRecord } = this.#store;
    const mapping = records.isSettled ? this.#mappings.pop() : undefined;
    if (mapping === undefined || !isSetAside(mapping)) return 0;
    const holder = firstHolderOf(mapping);
    if (ownerOf(holder) !== threadRecord) return 0;
    kept.keep(holder, anchor);
    return mapping;
  }
}
