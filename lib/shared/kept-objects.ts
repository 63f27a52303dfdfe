import { heap } from './heap.js';
import { HolderField, Kind, RECORD_BITS } from './record-layouts.js';
import { isKind, isSetAside, ownerOf } from './records.js';

const PAGE_BITS = 10;
const PAGE_RECORDS = 1 << PAGE_BITS;

const pageOf = (record: number): number => record >> (RECORD_BITS + PAGE_BITS);
const slotOf = (record: number): number => (record >> RECORD_BITS) & (PAGE_RECORDS - 1);

/** Whether the record is this thread's holder of something that has not ended. */
const isInUse = (record: number, threadRecord: number): boolean =>
  isKind(record, Kind.Holder) &&
  ownerOf(record) === threadRecord &&
  !isSetAside(heap.words[record + HolderField.Subject]);

/** Objects that this thread keeps alive while it owns a record. Paged arrays are faster than a Map. */
export class KeptObjects {
  #pages: (unknown[] | undefined)[] = [];
  readonly #destroyed: number[] = [];
  #destroyedCount = 0;

  keep(record: number, object: unknown): void {
    const page = (this.#pages[pageOf(record)] ??= new Array<unknown>(PAGE_RECORDS).fill(undefined));
    page[slotOf(record)] = object;
  }

  get(record: number): unknown {
    return this.#pages[pageOf(record)]?.[slotOf(record)];
  }

  /** A rollback may still bring the record back, so its object is kept until `settle`. */
  noteDestroyed(record: number): void {
    this.#destroyed[this.#destroyedCount++] = record;
  }

  /** Lets go of the objects of the holders that stayed destroyed, or whose subjects were set aside. */
  settle(threadRecord: number): void {
    while (this.#destroyedCount > 0) {
      const record = this.#destroyed[--this.#destroyedCount];
      const page = this.#pages[pageOf(record)];
      if (page !== undefined && !isInUse(record, threadRecord)) page[slotOf(record)] = undefined;
    }
  }

  clear(): void {
    this.#pages = [];
  }
}
